// Package notebook reads scripts and notebooks as lists of cells, and writes notebooks (nbformat 4)
// with their outputs. What it does not need from a notebook, it keeps as it was.
package notebook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ripple-hpc/ripple/session"
)

// An object is a JSON object whose numbers keep their spelling.
type object = map[string]any

// A Notebook is a file's cells.
type Notebook struct {
	// Code holds the code cells, in order.
	Code     []*Cell
	document object
}

// A Cell is a code cell. It is a session.Sink that keeps the output.
type Cell struct {
	Source session.Source
	recorder
	count    int
	document object
}

// IsNotebook reports whether path names an .ipynb file.
func IsNotebook(path string) bool { return strings.EqualFold(filepath.Ext(path), ".ipynb") }

// Read reads a notebook or, under any other extension, a script.
func Read(path string) (*Notebook, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	if content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content); err != nil {
		return nil, fmt.Errorf("%s: %w; save it as UTF-8", path, err)
	}
	var nb *Notebook
	if !IsNotebook(path) {
		nb = parseScript(path, string(content))
	} else if nb, err = parseNotebook(path, content); err != nil {
		return nil, err
	}
	shown := map[string][]*output{}
	for _, cell := range nb.Code {
		cell.shown = shown
	}
	return nb, nil
}

// parseScript splits text at the lines that start with "// %%". Such a line stays in the cell that it
// opens if it has a title.
func parseScript(name, text string) *Notebook {
	const marker = "// %%"
	nb := &Notebook{}
	cells := []any{}
	var code strings.Builder
	first := 1
	finish := func() {
		if text := strings.TrimRight(code.String(), " \t\n"); text != "" {
			id := fmt.Sprintf("cell-%d", len(cells)+1)
			document := object{"cell_type": "code", "id": id, "metadata": object{}, "source": lines(text)}
			cells = append(cells, document)
			nb.Code = append(nb.Code, &Cell{Source: session.Source{Name: name, Line: first, Text: text}, document: document})
		}
		code.Reset()
	}
	number := 0
	for line := range strings.Lines(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)) {
		number++
		if strings.HasPrefix(line, marker) {
			finish()
		}
		if code.Len() == 0 {
			first = number
			if bare := strings.TrimSpace(line); bare == "" || bare == marker || number == 1 && strings.HasPrefix(line, "#!") {
				continue
			}
		}
		code.WriteString(line)
	}
	finish()
	nb.document = object{"cells": cells, "metadata": object{}, "nbformat": 4, "nbformat_minor": 5}
	return nb
}

func parseNotebook(name string, content []byte) (*Notebook, error) {
	if err := json.Unmarshal(content, new(json.RawMessage)); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			name = fmt.Sprintf("%s:%d", name, 1+bytes.Count(content[:syntax.Offset], []byte("\n")))
		}
		return nil, fmt.Errorf("%s: not a notebook: %w; a script's name should end in .rpl", name, err)
	}
	nb := &Notebook{}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.UseNumber()
	err := decoder.Decode(&nb.document)
	cells, hasCells := nb.document["cells"].([]any)
	if err != nil || !hasCells || nb.document["nbformat"] != json.Number("4") {
		return nil, fmt.Errorf("%s: not a notebook in format 4; open an older one in Jupyter and save it again", name)
	}
	spec := child(child(nb.document, "metadata"), "kernelspec")
	if language, _ := spec["language"].(string); language != "" && !strings.EqualFold(language, "go") {
		return nil, fmt.Errorf("%s: the notebook is in %s; if it is meant for Ripple, change its kernel", name, language)
	}
	for i, cell := range cells {
		document, _ := cell.(object)
		text, hasText := joined(document["source"])
		if _, hasType := document["cell_type"].(string); !hasType || !hasText {
			return nil, fmt.Errorf("%s: entry %d of its cells has no cell_type or no source", name, i+1)
		}
		child(document, "metadata")
		if document["cell_type"] != "code" {
			continue
		}
		source := session.Source{Name: fmt.Sprintf("%s:cell %d", name, len(nb.Code)+1), Line: 1, Text: text}
		if code := (&Cell{Source: source, document: document}); strings.TrimSpace(text) != "" {
			nb.Code = append(nb.Code, code)
		} else {
			code.store() // Jupyter's "Run All" gives an empty cell no number either
		}
	}
	return nb, nil
}

// child returns the object under key, and makes it if there is none.
func child(parent object, key string) object {
	if _, ok := parent[key].(object); !ok {
		parent[key] = object{}
	}
	return parent[key].(object)
}

// joined returns the text of nbformat's "multiline string", which is a string or a list of them.
func joined(value any) (string, bool) {
	list, isList := value.([]any)
	if !isList {
		list = []any{value}
	}
	var text strings.Builder
	for _, item := range list {
		line, ok := item.(string)
		if !ok {
			return "", false
		}
		text.WriteString(line)
	}
	return text.String(), true
}

func lines(text string) []string { return slices.AppendSeq([]string{}, strings.Lines(text)) }

// Finish records that the cell ran as number count, and its error if it failed.
func (c *Cell) Finish(count int, err error) {
	c.count = count
	if err != nil {
		c.add(&output{kind: "error", err: err})
	}
}

// store puts the cell's output in the place of what the file had.
func (c *Cell) store() {
	c.document["execution_count"] = nil
	if c.count > 0 {
		c.document["execution_count"] = c.count
	}
	outputs := []object{}
	for _, o := range c.outputs {
		outputs = append(outputs, o.encode(c.count))
	}
	c.document["outputs"] = outputs
}

// Encode returns the notebook as Jupyter would save it. Cells that did not run have no output.
func (nb *Notebook) Encode() ([]byte, error) {
	for _, cell := range nb.Code {
		cell.store()
	}
	metadata := child(nb.document, "metadata")
	metadata["kernelspec"] = object{"name": KernelName, "display_name": KernelTitle, "language": "go"}
	metadata["language_info"] = Language()
	var file bytes.Buffer
	encoder := json.NewEncoder(&file)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	err := encoder.Encode(nb.document)
	return file.Bytes(), err
}
