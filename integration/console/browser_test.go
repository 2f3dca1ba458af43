//go:build integration

package console

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

const patience = 45 * time.Second

type browser struct {
	ctx context.Context
	t   *testing.T
}

// newBrowser starts Chromium. A script error, or a breach of the page's content policy, fails the test.
func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.DisableGPU, chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(patience),
		chromedp.Env("HOME="+t.TempDir()))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	var mutex sync.Mutex
	var faults []string
	ctx, stop := chromedp.NewContext(allocator, chromedp.WithListener(func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			faults = append(faults, (&chromedp.ExceptionError{ExceptionDetails: event.ExceptionDetails}).Error())
		case *log.EventEntryAdded:
			if event.Entry.Source == log.EntrySourceSecurity {
				faults = append(faults, event.Entry.Text)
			}
		}
	}))
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		stop()
		stopAllocator()
		mutex.Lock()
		defer mutex.Unlock()
		if len(faults) > 0 {
			t.Errorf("the page failed:\n%s", strings.Join(faults, "\n"))
		}
	})
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1360, 820, chromedp.EmulateScale(1.5))); err != nil {
		t.Fatalf("starting Chromium (scripts/integration installs it): %v", err)
	}
	return browser{ctx, t}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		shown, _ := chromedp.Run(b.ctx, chromedp.Evaluate[string]("document.body.innerText"))
		b.t.Fatalf("%v. The page shows:\n%s", err, shown)
	}
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// press sends a key as one event, as a keyboard does. KeyEvent sends its character apart, which a shortcut cannot hold back.
func (b browser) press(key string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, input.DispatchKeyEventParams{Type: "keyDown", Key: key, Text: key}); err != nil {
		b.t.Fatal(err)
	}
}

// expect waits for an expression to be true.
func (b browser) expect(expression string) {
	b.t.Helper()
	b.do(chromedp.Func(func(ctx context.Context, target *chromedp.Target) (err error) {
		for holds := false; !holds; time.Sleep(20 * time.Millisecond) {
			if holds, err = chromedp.Evaluate[bool]("Boolean("+expression+")")(ctx, target); err != nil {
				return fmt.Errorf("waiting for %s: %w", expression, err)
			}
		}
		return nil
	}))
}

// sees waits for the first element that a selector finds to show a text.
func (b browser) sees(selector, text string) {
	b.t.Helper()
	b.expect(fmt.Sprintf("(e => e?.checkVisibility() && e.innerText.includes(%q))(document.querySelector(%q))", text, selector))
}

// shoot saves a picture of the page in each theme, if $SCREENSHOTS asks for them.
func (b browser) shoot(name string) {
	b.t.Helper()
	folder := os.Getenv("SCREENSHOTS")
	if folder == "" {
		return
	}
	for _, scheme := range []string{"dark", "light"} {
		media := emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}}
		_, mediaErr := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, media)
		b.do(chromedp.Sleep(300 * time.Millisecond))
		picture, pictureErr := chromedp.Run(b.ctx, chromedp.CaptureScreenshot())
		if err := errors.Join(mediaErr, pictureErr, os.WriteFile(filepath.Join(folder, name+"-"+scheme+".png"), picture, 0o644)); err != nil {
			b.t.Fatal(err)
		}
	}
}
