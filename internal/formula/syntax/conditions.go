package syntax

// isComparison reports whether n is a comparison such as x > 0.
func (n *Node) isComparison() bool {
	return n.Kind == OperatorNode && operators[n.Text].infix == comparisonPrecedence
}

// isLogical reports whether n is a comparison or an operation on truth values.
func (n *Node) isLogical() bool {
	return n.isComparison() || n.IsOperator("!") || n.IsOperator("&") || n.IsOperator("|")
}

// hasTest reports whether some part of n can only be meant as a truth value.
func (n *Node) hasTest() bool {
	return n.Contains(func(m *Node) bool {
		return m.isComparison() || m.IsOperator("!") || m.IsCall("is.na") || m.isMembership()
	})
}

// isTestOperation reports whether n is an operator that can only be meant to give a truth value.
func (n *Node) isTestOperation() bool { return (n.isLogical() || n.isMembership()) && n.hasTest() }

// isTest reports whether n is such an operator or a call of is.na, perhaps in brackets or in I().
func (n *Node) isTest() bool {
	for (n.IsOperator("(") || n.IsCall("I")) && len(n.Args) == 1 {
		n = n.Args[0]
	}
	return n.isTestOperation() || n.IsCall("is.na")
}

// isMembership reports whether n is as in x %in% c(1, 2), and so cannot be the operator that nests terms.
func (n *Node) isMembership() bool {
	if !n.IsOperator("%in%") {
		return false
	}
	set := n.Args[1]
	return set.IsCall("c") || set.IsCall("seq") || set.Kind == TextNode
}

// isConditionTerm reports whether n, in brackets, is a logical variable, as in y ~ x + (k == 1).
// A bar is a logical or where its right side is a test, or its left side is one without brackets, as in
// x > 0 | flag. Otherwise it is the bar of (1 + x | g), whose terms may well contain tests, as I(x > 0) does.
func (n *Node) isConditionTerm() bool {
	if n.IsOperator("|") {
		return n.Args[0].isTestOperation() || n.Args[1].isTest()
	}
	return n.isLogical() || n.isMembership()
}

// misplacedOperator explains an operator that has no meaning among terms.
func (f *Formula) misplacedOperator(n *Node) error {
	if n.IsOperator("&") && !n.hasTest() {
		_, leftEnd := n.Args[0].span()
		rightStart, _ := n.Args[1].span()
		return correction(n.Position, edit{leftEnd, rightStart, ":"},
			"& does not join terms; write a:b for an interaction, a + b for both terms, or I(a & b) for a logical and")
	}
	from, to := n.span()
	if n.isLogical() {
		// These operators bind less tightly than +, so n also holds the terms on either side of the condition.
		from, _ = firstOperand(n).span()
		_, to = lastOperand(n).span()
	}
	wrapped := "I(" + f.Text[from:to] + ")"
	return correction(n.Position, edit{from, to, wrapped},
		"%s works only inside a function; write %s", n.Text, Shorten(wrapped))
}

func (n *Node) joinsTerms() bool {
	return len(n.Args) == 2 && (n.IsOperator("+") || n.IsOperator("*") || n.IsOperator(":"))
}

// firstOperand returns the node at which the condition in n starts: k in x + k == 1.
func firstOperand(n *Node) *Node {
	for n.isLogical() && len(n.Args) == 2 {
		n = n.Args[0]
	}
	for n.joinsTerms() {
		n = n.Args[1]
	}
	return n
}

// lastOperand returns the node at which the condition in n ends: 1 in k == 1 + x.
func lastOperand(n *Node) *Node {
	for n.isLogical() {
		n = n.Args[len(n.Args)-1]
	}
	for n.joinsTerms() {
		n = n.Args[0]
	}
	return n
}
