package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ripple-hpc/ripple/internal/testtool"
)

var screenshot = flag.String("screenshot", "", "a PNG file in which TestJupyterLab saves its first cell")

// labPatience is how long anything may take on a busy machine.
const labPatience = 90 * time.Second

// TestJupyterLab uses a notebook as a person would, in a real browser.
func TestJupyterLab(t *testing.T) {
	t.Parallel()
	python, chromium := testtool.NeedPython(t, "jupyterlab"), testtool.Need(t, "chromium")
	h := newHome(t)
	h.ripple("install").want(0, ``, `^$`)
	h.write("wave.ipynb", h.notebookOf(filepath.Join(testtool.Root(t), "cmd", "ripple", "testdata", "lab.rpl")))
	lab := h.browse(chromium, h.serveLab(python, "wave.ipynb"))
	const wave, solve, movie, endless, last = 0, 1, 2, 3, 4

	lab.await("the kernel", `kernel()?.connectionStatus == 'connected'`)
	lab.run(wave)
	lab.await("the wave", `picture(%d) && JSON.stringify(outputs(%[1]d)).includes('t = 0.72')`, wave)
	if *screenshot != "" {
		lab.photograph(*screenshot)
	}

	lab.run(solve)
	lab.await("the history", `picture(%d) && JSON.stringify(outputs(%[1]d)).includes('Figure: CG, residual')`, solve)

	lab.run(movie)
	lab.await("the player's last frame", `frame(%d) == 4`, movie)
	lab.click(".ripple-player input") // in its middle
	lab.await("it to show another", `frame(%d) == 2`, movie)

	lab.run(endless)
	lab.await("a live picture", `window.before = picture(%d)`, endless)
	lab.await("it to change in place", `picture(%d) && picture(%[1]d) != before && all(%[1]d, 'img').length == 1`, endless)
	lab.await("the progress", `/step \d+ of \d+, \S+ steps\/s/.test(text(%d))`, endless)
	lab.click(`.jp-NotebookPanel-toolbar [data-command="notebook:interrupt-kernel"]`)
	lab.await("the interrupt", `text(%d).includes('interrupted after')`, endless)
	lab.run(last)
	lab.await("the field to be there still", `text(%d).includes('shape [40 20]')`, last)

	lab.await("word of a restart", `kernel().statusChanged.connect((_, s) => window.restarted ||= s == 'restarting')`)
	lab.click(`.jp-NotebookPanel-toolbar [data-command="notebook:restart-kernel"]`)
	lab.click(`.jp-Dialog .jp-mod-accept`)
	lab.await("the restart", `window.restarted && kernel().status == 'idle' && kernel().connectionStatus == 'connected'`)
	lab.run(last)
	lab.await("a fresh session", `text(%d).includes('undefined: v') && cell(%[1]d).model.executionCount == 1`, last)
}

// notebookOf returns a script's cells as a notebook.
func (h *home) notebookOf(path string) string {
	type object = map[string]any
	script, err := os.ReadFile(path)
	h.check(err)
	var cells []object
	for i, source := range strings.Split(strings.TrimSpace(string(script)), "\n// %%\n") {
		cells = append(cells, object{
			"cell_type": "code", "id": fmt.Sprint("cell-", i), "source": source,
			"metadata": object{}, "outputs": []object{}, "execution_count": nil,
		})
	}
	encoded, err := json.Marshal(object{
		"nbformat": 4, "nbformat_minor": 5, "cells": cells,
		"metadata": object{"kernelspec": object{"name": "ripple", "display_name": "Ripple", "language": "go"}},
	})
	h.check(err)
	return string(encoded)
}

// serveLab starts JupyterLab on the loopback address, with all that would use the network turned off.
// It returns the address of a notebook.
func (h *home) serveLab(python, notebook string) string {
	const settings = ".jupyter/lab/user-settings/@jupyterlab/"
	h.write(settings+"apputils-extension/notification.jupyterlab-settings", `{"fetchNews": "false", "checkForUpdates": false}`)
	h.write(settings+"notebook-extension/tracker.jupyterlab-settings", `{"windowingMode": "none"}`)
	free, err := net.Listen("tcp", "127.0.0.1:0")
	h.check(err)
	h.check(free.Close())
	log, err := os.Create(filepath.Join(h.dir, ".log"))
	h.check(err)
	defer log.Close()
	address, token := free.Addr().(*net.TCPAddr), rand.Text()
	server := h.with("JUPYTER_TOKEN="+token).command(python, "-m", "jupyterlab", "--no-browser", "--allow-root",
		"--ip=127.0.0.1", "--port="+strconv.Itoa(address.Port), "--ServerApp.port_retries=0", "--expose-app-in-browser",
		"--LabApp.extension_manager=readonly", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate")
	server.Stdout, server.Stderr, server.WaitDelay = log, log, 20*time.Second
	server.Cancel = func() error { return server.Process.Signal(syscall.SIGTERM) } // It then ends its kernels.
	h.check(server.Start())
	h.Cleanup(func() {
		if _ = server.Wait(); h.Failed() {
			h.Log(h.read(".log"))
		}
	})
	for start := time.Now(); !strings.Contains(h.read(".log"), "is running at"); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > labPatience {
			h.Fatal("JupyterLab does not start")
		}
	}
	return fmt.Sprintf("http://%v/lab/tree/%s?token=%s", address, notebook, token)
}

// A page is JupyterLab in a browser.
type page struct {
	*home
	browser context.Context
}

// pageWords are the functions in which the test describes the page.
const pageWords = `
	window.panel = () => [...window.jupyterapp?.shell.widgets('main') ?? []].find(widget => widget.sessionContext);
	window.kernel = () => panel()?.sessionContext?.session?.kernel;
	window.cell = n => panel().content.widgets[n];
	window.outputs = n => cell(n).model.outputs.toJSON();
	window.all = (n, selector) => [...cell(n).outputArea.node.querySelectorAll(selector)];
	window.text = n => cell(n).outputArea.node.innerText;
	window.picture = n => all(n, 'img').find(img => img.naturalWidth > 0)?.src;
	window.frame = n => all(n, '.ripple-player img').findIndex(img => img.offsetWidth > 0 && img.naturalWidth > 0);
	true`

func (h *home) browse(chromium, url string) *page {
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(chromium), chromedp.NoSandbox, chromedp.DisableGPU,
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	limited, stop := context.WithTimeout(context.Background(), 5*labPatience)
	allocator, free := chromedp.NewExecAllocator(limited, options...)
	browser, quit := chromedp.NewContext(allocator)
	h.Cleanup(func() {
		quit()
		free()
		stop()
	})
	p := &page{h, browser}
	p.do(chromedp.EmulateViewport(1060, 725, chromedp.EmulateScale(1.5)), chromedp.Navigate(url))
	// A headless window never gets the focus by itself.
	_, err := chromedp.Call(browser, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true})
	p.check(err)
	p.evaluate(pageWords)
	p.await("the app", `window.jupyterapp`)
	return p
}

func (p *page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.check(chromedp.Do(p.browser, steps...))
}

func (p *page) evaluate(script string) bool {
	p.Helper()
	result, err := chromedp.Run(p.browser, chromedp.Evaluate[bool](script))
	p.check(err)
	return result
}

// await waits until a JavaScript expression is true.
func (p *page) await(what, format string, args ...any) {
	p.Helper()
	for start := time.Now(); !p.evaluate("Boolean(" + fmt.Sprintf(format, args...) + ")"); time.Sleep(50 * time.Millisecond) {
		if time.Since(start) > labPatience {
			text, _ := chromedp.Run(p.browser, chromedp.Evaluate[string]("document.body.innerText + kernel()?.status"))
			p.Fatalf("waited in vain for %s, on a page that says:\n%s", what, text)
		}
	}
}

func (p *page) click(selector string) {
	p.Helper()
	p.await(selector, `document.querySelector(%q)`, selector)
	p.do(chromedp.Click(chromedp.CSS(selector)))
}

// run puts the cursor in a cell, and presses Ctrl+Enter.
func (p *page) run(cell int) {
	p.Helper()
	p.await("the cursor", `(panel().content.activeCellIndex = %d, cell(%[1]d).editor?.focus(), cell(%[1]d).editor?.hasFocus())`, cell)
	p.do(chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl)))
}

func (p *page) photograph(path string) {
	p.evaluate(`jupyterapp.shell.collapseLeft(), cell(0).node.scrollIntoView(), true`)
	p.await("an idle kernel", `kernel().status == 'idle'`)
	p.do(chromedp.Sleep(time.Second)) // for the panels to slide
	picture, err := chromedp.Run(p.browser, chromedp.CaptureScreenshot())
	p.check(err)
	p.check(os.WriteFile(path, picture, 0o666))
}
