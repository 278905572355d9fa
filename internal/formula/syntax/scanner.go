package syntax

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/goglm/goglm/internal/cell"
)

// A token is a leaf of the syntax tree, or else a symbol, or else the end.
type token struct {
	position int
	symbol   string
	leaf     *Node
}

func (t token) String() string {
	switch {
	case t.leaf != nil:
		return t.leaf.Brief()
	case t.symbol == "":
		return "the end of the formula"
	}
	return strconv.Quote(t.symbol)
}

// symbols lists the operators and punctuation. A symbol comes before any that is a prefix of it.
var symbols = []string{
	"+", "~", "(", ")", ",", ":", "-", "**", "*", "/", "^", "%in%", "%%", "%/%",
	"<=", ">=", "==", "!=", "<", ">", "=", "!", "&&", "&", "||", "|",
}

var synonyms = map[string]string{"**": "^", "&&": "&", "||": "|"}

// keyword returns the constant that a reserved word stands for.
func keyword(word string) (k Kind, value float64, ok bool) {
	switch word {
	case "TRUE":
		return LogicalNode, 1, true
	case "FALSE":
		return LogicalNode, 0, true
	case "NA":
		return LogicalNode, math.NaN(), true
	case "Inf":
		return NumberNode, math.Inf(1), true
	case ".":
		return DotNode, 0, true
	}
	return NameNode, 0, false
}

type scanner struct {
	text   string
	offset int
}

func (s *scanner) scan() (token, error) {
	rest := strings.TrimLeftFunc(s.text[s.offset:], unicode.IsSpace)
	s.offset = len(s.text) - len(rest)
	t := token{position: s.offset}
	first, _ := utf8.DecodeRuneInString(rest)
	var err error
	switch {
	case rest == "":
	case startsNumber(rest):
		t.leaf, err = s.number(rest)
	case startsName(first):
		t.leaf, err = s.word(rest)
	case first == '`' || first == '"' || first == '\'':
		t.leaf, err = s.quoted(rest)
	default:
		t.symbol, err = s.symbol(rest)
	}
	if t.leaf != nil {
		t.leaf.end = s.offset
	}
	return t, err
}

// rPackages are the packages of R that the built-in functions come from.
var rPackages = []string{"base", "stats", "splines"}

// dataFrameColumn matches what follows the name of a data frame in d$x, d$`x y`, d["x"], d[["x"]] and d[, "x"].
var dataFrameColumn = regexp.MustCompile(`^(?:\$([\pL.\x60])|\[\[?,? *["']([^"']+)["']\]\]?)`)

// word reads a name or a reserved word.
func (s *scanner) word(rest string) (*Node, error) {
	word := rest[:nameLength(rest)]
	rest = rest[len(word):]
	kind, value, _ := keyword(word)
	n := &Node{Kind: kind, Position: s.offset, Text: word, Value: value}
	s.offset += len(word)
	switch {
	case strings.HasPrefix(rest, "::"):
		return n, s.qualify(n, rest[len("::"):])
	case strings.HasPrefix(rest, "$") || strings.HasPrefix(rest, "["):
		found := dataFrameColumn.FindStringSubmatch(rest)
		if found == nil {
			break
		}
		column := found[1]
		if column == "" {
			column = Quote(found[2])
		}
		return nil, correction(s.offset, edit{n.Position, s.offset + len(found[0]), column},
			"write a column's name without that of its data frame, or in `back quotes` if %q is part of the name",
			rest[0])
	}
	return n, nil
}

// qualify reads the name after "package::" into n, which holds the package.
func (s *scanner) qualify(n *Node, rest string) error {
	name := rest[:nameLength(rest)]
	isCall := strings.HasPrefix(strings.TrimSpace(rest[len(name):]), "(")
	if name == "" || Quote(name) != name || !isCall && !strings.HasPrefix(name, "contr.") {
		return ErrorAt(s.offset, `"::" stands between a package and its function; for an interaction, write one ":"`)
	}
	s.offset += len("::") + len(name)
	if slices.Contains(rPackages, n.Text) {
		n.namespace, n.Text = n.Text, name
	} else {
		n.Text += "::" + name // an unknown function, since it may differ from ours of that name
	}
	return nil
}

func (s *scanner) symbol(rest string) (string, error) {
	for _, symbol := range symbols {
		if strings.HasPrefix(rest, symbol) {
			s.offset += len(symbol)
			if len(symbol) == 2 && synonyms[symbol] != "" {
				return synonyms[symbol], nil
			}
			return symbol, nil
		}
	}
	first, _ := utf8.DecodeRuneInString(rest)
	return "", ErrorAt(s.offset, "unexpected character %q; put a column name that has one in `back quotes`", first)
}

func startsNumber(s string) bool {
	return cell.IsDigit(s[0]) || s[0] == '.' && len(s) > 1 && cell.IsDigit(s[1])
}

func startsName(r rune) bool { return r == '.' || r == '_' || unicode.IsLetter(r) }

func nameLength(s string) int {
	for i, r := range s {
		if !startsName(r) && !unicode.IsDigit(r) && !unicode.IsMark(r) {
			return i
		}
	}
	return len(s)
}

func (s *scanner) number(rest string) (*Node, error) {
	end := nameLength(rest)
	if last := rest[end-1]; (last == 'e' || last == 'E') && end < len(rest) && (rest[end] == '+' || rest[end] == '-') {
		end += 1 + nameLength(rest[end+1:])
	}
	digits := strings.TrimSuffix(rest[:end], "L")
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.Contains(digits, "_") {
		return nil, ErrorAt(s.offset, "%s is not a number; put a column name that starts with a digit in `back quotes`",
			Shorten(rest[:end]))
	}
	n := NumberAt(s.offset, value)
	n.Digits = cell.Digits(digits, value)
	s.offset += end
	return n, nil
}

// quoted reads a string, or a name in back quotes.
func (s *scanner) quoted(rest string) (*Node, error) {
	quote := rest[0]
	n := &Node{Kind: TextNode, Position: s.offset}
	var content []byte
	rest = rest[1:]
	for rest != "" && rest[0] != quote {
		switch {
		case rest[0] != '\\' || len(rest) == 1:
			content = append(content, rest[0])
			rest = rest[1:]
		case strings.IndexByte("`'\"", rest[1]) >= 0:
			content = append(content, rest[1])
			rest = rest[2:]
		default:
			r, _, tail, err := strconv.UnquoteChar(rest, 0)
			if err != nil {
				return nil, ErrorAt(len(s.text)-len(rest), `unknown escape; write \\ for a backslash`)
			}
			content = utf8.AppendRune(content, r)
			rest = tail
		}
	}
	if rest == "" {
		return nil, ErrorAt(n.Position, "this %c is never closed", quote)
	}
	if quote == '`' {
		n.Kind = NameNode
		if len(content) == 0 {
			return nil, ErrorAt(n.Position, "a name cannot be empty")
		}
	}
	n.Text = string(content)
	s.offset = len(s.text) - len(rest) + 1
	return n, nil
}
