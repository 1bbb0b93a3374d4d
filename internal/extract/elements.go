package extract

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// An elementClass says how an element is read. That of an unknown one is 0.
type elementClass uint8

const (
	inlineElement elementClass = 1 << iota
	blockElement
	voidElement   // has no content
	rawElement    // its content is not markup
	unseenElement // its content is not shown
	closesItself  // ends where the next of its name starts
)

var elementClasses = func() map[string]elementClass {
	classes := map[string]elementClass{}
	for class, names := range map[elementClass]string{
		inlineElement: `a abbr acronym b bdi bdo big blink cite code data del dfn em font i ins kbd label map mark
			nobr picture q rp rt ruby s samp slot small span strike strong sub sup time tt u var o:p tspan
			svg g path circle rect line polygon polyline ellipse use defs symbol clippath mask stop lineargradient
			math mi mn mo mrow msub msup mfrac`,
		blockElement: `address article aside audio blockquote body button canvas caption center colgroup details
			dialog dir div dl fieldset figcaption figure footer form frameset h1 h2 h3 h4 h5 h6 head header hgroup html
			iframe legend main marquee menu meter nav object ol optgroup output pre progress search section select
			summary table tbody textarea tfoot thead title ul video xmp`,
		blockElement | closesItself:  "dd dt li option p td th tr",
		blockElement | voidElement:   "br hr",
		inlineElement | voidElement:  "area base col embed frame img input link meta param source track wbr",
		inlineElement | rawElement:   "script style",
		blockElement | unseenElement: "datalist noembed noframes noscript template",
	} {
		for name := range strings.FieldsSeq(names) {
			classes[name] = class
		}
	}
	return classes
}()

// A nameBuffer holds any known name of an element, an attribute or a CSS property.
type nameBuffer [24]byte

// lower returns name in lower case, or as it is if it is too long to be known.
func (b *nameBuffer) lower(name []byte) []byte {
	if len(name) > len(b) {
		return name
	}
	for i, c := range name {
		if b[i] = c; isLetter(c) {
			b[i] |= 0x20
		}
	}
	return b[:len(name)]
}

func classOf(name []byte) elementClass {
	var buf nameBuffer
	return elementClasses[string(buf.lower(name))]
}

// otherAttributes are the common ones that package atom lacks.
var otherAttributes = setOf(`align valign bgcolor background border cellpadding cellspacing clear hspace vspace
	nowrap frameborder scrolling language loading decoding property role xmlns xml:lang xmlns:xlink xlink:href
	aria-label aria-labelledby aria-describedby aria-hidden aria-expanded aria-controls aria-haspopup aria-current
	viewbox d fill fill-rule clip-rule stroke stroke-width transform points x y cx cy r focusable version`)

// knownAttribute takes a name in lower case.
func knownAttribute(name []byte) bool { return atom.Lookup(name) != 0 || otherAttributes[string(name)] }
