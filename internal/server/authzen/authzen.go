// Package authzen serves decisions over the OpenID AuthZEN Authorization API 1.0.
package authzen

import (
	_ "embed"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"example.com/remit/internal/governor"
)

// The paths that the specification fixes.
const (
	EvaluationPath  = "/access/v1/evaluation"
	EvaluationsPath = "/access/v1/evaluations"
	DiscoveryPath   = "/.well-known/authzen-configuration"
)

// OpenAPIPath is where the API describes itself.
const OpenAPIPath = "/openapi.yaml"

//go:embed openapi.yaml
var openAPI []byte

const (
	maxBody  = 1 << 20
	maxBatch = 1000
)

// API decides and logs evaluations. Authenticating the caller is left to whoever mounts it.
type API struct {
	governor *governor.Governor
	queue    queue
	metrics  metrics
}

// New returns the API of a governor, and registers its metrics.
func New(g *governor.Governor, registry prometheus.Registerer) *API {
	return &API{governor: g, metrics: newMetrics(registry)}
}

// batch is the body of a request for several evaluations.
type batch struct {
	evaluation
	Evaluations []evaluation `json:"evaluations"`
	Options     struct {
		Semantic semantic `json:"evaluations_semantic"`
	} `json:"options"`
}

// semantic says when a batch stops.
type semantic string

const (
	executeAll          semantic = "execute_all"
	denyOnFirstDeny     semantic = "deny_on_first_deny"
	permitOnFirstPermit semantic = "permit_on_first_permit"
)

// ServeEvaluation answers one question.
func (api *API) ServeEvaluation(w http.ResponseWriter, r *http.Request) {
	defer api.observe(time.Now())
	var question evaluation
	if status, err := readBody(w, r, &question); err != nil {
		api.fail(w, status, err)
		return
	}
	api.answerOne(w, question)
}

// ServeEvaluations answers a batch.
func (api *API) ServeEvaluations(w http.ResponseWriter, r *http.Request) {
	defer api.observe(time.Now())
	var body batch
	switch status, err := readBody(w, r, &body); {
	case err != nil:
		api.fail(w, status, err)
	case len(body.Evaluations) > maxBatch:
		api.fail(w, http.StatusRequestEntityTooLarge,
			fmt.Errorf("the batch has %d evaluations, and the limit is %d: split it", len(body.Evaluations), maxBatch))
	case len(body.Evaluations) == 0:
		api.answerOne(w, body.evaluation)
	default:
		api.answerBatch(w, body)
	}
}

func (api *API) answerOne(w http.ResponseWriter, question evaluation) {
	if err := question.validate(); err != nil {
		api.fail(w, http.StatusBadRequest, err)
		return
	}
	answers, err := api.decide(question)
	if err != nil {
		api.fail(w, http.StatusInternalServerError, err)
		return
	}
	writeJSON(w, answers[0])
}

func (api *API) answerBatch(w http.ResponseWriter, body batch) {
	for i, question := range body.Evaluations {
		body.Evaluations[i] = question.withDefaults(body.evaluation)
	}
	var answers []answer
	var err error
	switch semantic := body.Options.Semantic; semantic {
	case "", executeAll:
		answers, err = api.decide(body.Evaluations...)
	case denyOnFirstDeny, permitOnFirstPermit:
		answers, err = api.decideUntil(semantic == permitOnFirstPermit, body.Evaluations)
	default:
		api.fail(w, http.StatusBadRequest, fmt.Errorf("unknown evaluations_semantic %q: use %s, %s or %s",
			semantic, executeAll, denyOnFirstDeny, permitOnFirstPermit))
		return
	}
	if err != nil {
		api.fail(w, http.StatusInternalServerError, err)
		return
	}
	writeJSON(w, struct {
		Evaluations []answer `json:"evaluations"`
	}{answers})
}

// decideUntil goes one at a time, so that the log holds only what was answered.
func (api *API) decideUntil(decision bool, questions []evaluation) (answers []answer, err error) {
	for _, question := range questions {
		one, err := api.decide(question)
		if err != nil {
			return nil, err
		}
		answers = append(answers, one[0])
		if one[0].Decision == decision {
			break
		}
	}
	return answers, nil
}

// decide answers each question, in order. One that cannot be put to the policy gets a refusal, and is not logged.
func (api *API) decide(questions ...evaluation) ([]answer, error) {
	answers := make([]answer, len(questions))
	requests := make([]governor.Request, 0, len(questions))
	for i, question := range questions {
		if request, err := question.request(); err != nil {
			answers[i] = refusal(err)
		} else {
			requests = append(requests, request)
		}
	}
	rulings, err := api.queue.enforce(api.governor, requests)
	if err != nil {
		return nil, err
	}
	for i := range answers {
		if answers[i].Context.Error == nil {
			answers[i], rulings = answerTo(rulings[0]), rulings[1:]
		}
		if answers[i].Decision {
			api.metrics.allowed.Inc()
		} else {
			api.metrics.denied.Inc()
		}
	}
	return answers, nil
}

// ServeDiscovery describes the endpoints, under the name by which the caller reached them.
func ServeDiscovery(w http.ResponseWriter, r *http.Request) {
	base := "http://" + r.Host
	if r.TLS != nil {
		base = "https://" + r.Host
	}
	writeJSON(w, map[string]string{
		"policy_decision_point":       base,
		"access_evaluation_endpoint":  base + EvaluationPath,
		"access_evaluations_endpoint": base + EvaluationsPath,
	})
}

// ServeOpenAPI sends the OpenAPI description.
func ServeOpenAPI(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	_, _ = w.Write(openAPI) // A caller that has gone cannot be told so.
}

// EchoRequestID returns a caller's X-Request-ID with every response, as the specification requires.
func EchoRequestID(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id := r.Header["X-Request-Id"]; id != nil {
			w.Header()["X-Request-Id"] = id
		}
		next.ServeHTTP(w, r)
	})
}

func (api *API) observe(start time.Time) { api.metrics.latency.Observe(time.Since(start).Seconds()) }

func (api *API) fail(w http.ResponseWriter, status int, err error) {
	api.metrics.failed.Inc()
	http.Error(w, err.Error(), status)
}
