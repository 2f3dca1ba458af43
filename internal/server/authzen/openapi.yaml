openapi: 3.0.3
info:
  title: Remit
  description: Asks whether an agent may do something. It implements evaluation, batch and discovery of OpenID AuthZEN 1.0.
  version: "1"
servers:
  - url: http://127.0.0.1:4224
security:
  - token: []
paths:
  /access/v1/evaluation:
    post:
      operationId: evaluate
      summary: Decide and log one question
      parameters: [{$ref: "#/components/parameters/RequestID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Evaluation"
                - {type: object, required: [subject, action, resource]}
      responses:
        "200":
          description: The decision, which may be a denial.
          content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Undecided"}
  /access/v1/evaluations:
    post:
      operationId: evaluateAll
      summary: Decide and log up to 1,000 questions
      description: The members at the top are defaults for each item. With no items, it answers as for one question.
      parameters: [{$ref: "#/components/parameters/RequestID"}]
      requestBody:
        required: true
        content:
          application/json:
            schema:
              allOf:
                - $ref: "#/components/schemas/Evaluation"
                - type: object
                  properties:
                    evaluations: {type: array, maxItems: 1000, items: {$ref: "#/components/schemas/Evaluation"}}
                    options:
                      type: object
                      properties:
                        evaluations_semantic: {type: string, enum: [execute_all, deny_on_first_deny, permit_on_first_permit]}
      responses:
        "200":
          description: The decisions, in order. A batch that was stopped ends with the one that stopped it.
          content:
            application/json:
              schema:
                oneOf:
                  - type: object
                    required: [evaluations]
                    properties:
                      evaluations: {type: array, items: {$ref: "#/components/schemas/Answer"}}
                  - $ref: "#/components/schemas/Answer"
        "400": {$ref: "#/components/responses/BadRequest"}
        "401": {$ref: "#/components/responses/Unauthorized"}
        "413": {$ref: "#/components/responses/TooLarge"}
        "500": {$ref: "#/components/responses/Undecided"}
  /.well-known/authzen-configuration:
    get:
      operationId: discover
      summary: Name the endpoints
      security: []
      responses:
        "200":
          description: The AuthZEN metadata.
          content:
            application/json:
              schema:
                type: object
                required: [policy_decision_point, access_evaluation_endpoint, access_evaluations_endpoint]
                additionalProperties: {type: string}
  /healthz:
    get:
      operationId: health
      summary: Say whether decisions can be made
      security: []
      responses:
        "200": {description: The store and the log can be read.}
        "503": {description: One of them cannot.}
components:
  securitySchemes:
    token: {type: http, scheme: bearer, description: What `remit daemon token` prints.}
  parameters:
    RequestID: {name: X-Request-ID, in: header, description: It is echoed in the response., schema: {type: string}}
  responses:
    BadRequest:
      description: The body is not application/json, is malformed, repeats a key or lacks a required member.
      content: {text/plain: {schema: {type: string}}}
    Unauthorized:
      description: The token is missing or wrong.
      content: {text/plain: {schema: {type: string}}}
    TooLarge:
      description: The body is over 1 MiB, or the batch over 1,000.
      content: {text/plain: {schema: {type: string}}}
    Undecided:
      description: The decision could not be made or logged. The call must not run.
      content: {text/plain: {schema: {type: string}}}
  schemas:
    Evaluation:
      type: object
      properties:
        subject: {$ref: "#/components/schemas/Subject"}
        action: {$ref: "#/components/schemas/Action"}
        resource: {$ref: "#/components/schemas/Resource"}
        context:
          type: object
          properties:
            session: {type: string, description: "The name of the agent's own session, which needs no relation. It is logged."}
            session_key: {type: string, description: Its key.}
    Subject:
      type: object
      required: [type, id]
      properties:
        type: {type: string, enum: [agent]}
        id: {type: string, minLength: 1}
    Action:
      type: object
      required: [name]
      properties:
        name:
          type: string
          description: >-
            A relation, such as use, execute or access. For a path, host or endpoint,
            any of read, write, action and execute, with commas between.
    Resource:
      type: object
      required: [type, id]
      properties:
        type: {type: string, description: "path, host, endpoint, or an object type such as tool, group, session or contact."}
        id: {type: string, minLength: 1}
        properties:
          type: object
          description: For a tool, its arguments under their names in the Agent SDK. One that cannot be judged is an error.
          additionalProperties: true
          properties:
            cwd: {type: string, description: "For a tool, the absolute working directory. A command, a relative path or an MCP tool needs it."}
            command: {type: string, description: For the tool Bash.}
            file_path: {type: string, description: "For the tools Read, Edit and Write."}
            url: {type: string, description: For the tool WebFetch.}
            subcommand: {type: string, description: "For a group. Without it, the id may be GROUP_SUBCOMMAND."}
            operand: {type: string, description: "For a group, the session or agent that the command acts on."}
            tags: {type: array, items: {type: string}, description: For a contact.}
            agents: {type: array, items: {type: string}, description: "For a contact, the agents that own one of its sessions."}
            owner: {type: string, description: "For a cron job or trigger, the agent that owns it, or the empty string."}
    Answer:
      type: object
      required: [decision, context]
      additionalProperties: false
      properties:
        decision: {type: boolean, description: True for the verdicts allow and would-deny.}
        context:
          type: object
          required: [verdict]
          additionalProperties: false
          properties:
            verdict:
              type: string
              enum: [allow, ask, deny, would-deny]
              description: Only a tool call meets the agent's mode, and so can get ask or would-deny.
            approvable: {type: boolean, description: "A person's yes would do: `remit approve ID --once`, and then ask again."}
            deferred: {type: boolean, description: A hook would leave the last word to the client's own rules.}
            id: {type: string, description: The decision's line in the audit log.}
            reason: {type: string, description: The first unmet need.}
            denials:
              type: array
              items:
                type: object
                required: [denied, reason]
                additionalProperties: false
                properties:
                  denied: {type: string, description: "What was refused, such as tool:Bash or path:/app/.env."}
                  reason: {type: string}
                  fix: {type: string, description: The narrowest command that would permit it.}
            error:
              type: object
              description: Why the question could not be judged.
              required: [status, message]
              additionalProperties: false
              properties:
                status: {type: integer}
                message: {type: string}
