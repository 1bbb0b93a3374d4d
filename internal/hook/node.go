package hook

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// A node is a value in a settings file, or a missing one. Its edits follow the file's
// indentation and line ends; hujson's own Patch and Format would lay the file out anew.
// Adding or removing a child makes the nodes of its siblings stale.
type node struct {
	*hujson.Value
	// name is nil in a list.
	name *hujson.Value
	key  string
	// margin is the line end and indentation before the node, and step is one level more.
	margin, step string
}

const whitespace = " \t\r\n"

func newRoot(value *hujson.Value, text []byte) node {
	root := node{Value: value, margin: "\n", step: "  "}
	if bytes.Contains(text, []byte("\r\n")) {
		root.margin = "\r\n"
	}
	if members := root.children(); len(members) > 0 {
		before := string(*members[0].before())
		if end := strings.LastIndexByte(before, '\n'); end >= 0 && strings.Trim(before[end:], whitespace) == "" {
			root.step = before[end+1:]
		}
	}
	return root
}

func (n node) value() hujson.ValueTrimmed {
	if n.Value == nil {
		return nil
	}
	return n.Value.Value
}

// before and end are the space and comments ahead of n, and ahead of its closing bracket.
func (n node) before() *hujson.Extra {
	if n.name != nil {
		return &n.name.BeforeExtra
	}
	return &n.BeforeExtra
}

func (n node) end() *hujson.Extra {
	if object, ok := n.value().(*hujson.Object); ok {
		return &object.AfterExtra
	}
	return &n.value().(*hujson.Array).AfterExtra
}

func (n node) children() []node {
	var children []node
	child := node{margin: n.margin + n.step, step: n.step}
	switch parent := n.value().(type) {
	case *hujson.Object:
		for i := range parent.Members {
			child.name, child.Value = &parent.Members[i].Name, &parent.Members[i].Value
			child.key = child.name.Value.(hujson.Literal).String()
			children = append(children, child)
		}
	case *hujson.Array:
		for i := range parent.Elements {
			child.Value = &parent.Elements[i]
			children = append(children, child)
		}
	}
	return children
}

func (n node) get(key string) node {
	for _, child := range n.children() {
		if child.key == key {
			return child
		}
	}
	return node{}
}

func (n node) has(key string) bool { return n.get(key).Value != nil }

// member returns the object or list at key, and adds empty there if there is none.
func (n node) member(key, empty string) (node, error) {
	if !n.has(key) {
		return n.add(key, empty), nil
	}
	member := n.get(key)
	if member.value().Kind() != hujson.Kind(empty[0]) {
		return node{}, fmt.Errorf("%q should have the form %s", key, empty)
	}
	return member, nil
}

func (n node) set(key, literal string) {
	if n.has(key) {
		n.get(key).Value.Value = hujson.Literal(literal)
	} else {
		n.add(key, literal)
	}
}

// add appends a literal, {} or [] on a line of its own, after any comment on the last child.
func (n node) add(key, text string) node {
	value := hujson.Value{Value: hujson.Literal(text)}
	switch text {
	case "{}":
		value.Value = &hujson.Object{}
	case "[]":
		value.Value = &hujson.Array{}
	}
	comments := bytes.TrimRight(*n.end(), whitespace)
	before := slices.Concat(comments, []byte(n.margin+n.step))
	if *n.end() = (*n.end())[len(comments):]; len(n.children()) == 0 {
		*n.end() = hujson.Extra(n.margin)
	}
	switch parent := n.value().(type) {
	case *hujson.Object:
		value.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: before, Value: hujson.String(key)}
		parent.Members = append(parent.Members, hujson.ObjectMember{Name: name, Value: value})
	case *hujson.Array:
		value.BeforeExtra = before
		parent.Elements = append(parent.Elements, value)
	}
	children := n.children()
	return children[len(children)-1]
}

// prune removes the children that unwanted picks, and reports whether that left n empty.
func (n node) prune(unwanted func(node) bool) bool {
	pruned := false
	for i, v := range slices.Backward(n.children()) {
		if unwanted(v) {
			n.remove(i)
			pruned = true
		}
	}
	return pruned && len(n.children()) == 0
}

// remove keeps the comments in and around the child.
func (n node) remove(i int) {
	children := n.children()
	child, next := children[i], n.end()
	comments := slices.Concat(bytes.TrimRight(*child.before(), whitespace), child.innerComments())
	if i+1 < len(children) {
		next = children[i+1].before()
	} else if i > 0 { // what stood before the comma would otherwise keep it there
		comments = slices.Concat(bytes.TrimRight(children[i-1].AfterExtra, whitespace), comments)
		children[i-1].AfterExtra = nil
	} else if len(comments) == 0 && len(bytes.Trim(*next, whitespace)) == 0 {
		*next = nil
	}
	if len(comments) > 0 && !bytes.HasPrefix(bytes.TrimLeft(*next, " \t\r"), []byte("\n")) {
		comments = append(comments, n.margin...) // a line comment needs its end
	}
	*next = slices.Concat(comments, *next)
	switch parent := n.value().(type) {
	case *hujson.Object:
		parent.Members = slices.Delete(parent.Members, i, i+1)
	case *hujson.Array:
		parent.Elements = slices.Delete(parent.Elements, i, i+1)
	}
}

// innerComments returns those in n after its first token, each on a line of its own.
func (n node) innerComments() []byte {
	var comments []byte
	keep := func(extra *hujson.Extra) {
		if text := bytes.Trim(*extra, whitespace); len(text) > 0 && extra != n.before() {
			comments = slices.Concat(comments, []byte(n.margin), text)
		}
	}
	for value := range n.All() {
		keep(&value.BeforeExtra)
		if kind := value.Value.Kind(); kind == '{' || kind == '[' {
			keep(node{Value: value}.end())
		}
		keep(&value.AfterExtra)
	}
	return comments
}
