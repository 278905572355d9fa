package table

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/lists"
)

// These thresholds decide whether text is taken for a factor without question. They change no fit that is made.
const (
	fewestIdentifiers = 20   // with fewer rows, a different label in each is no sign of identifiers
	mostCodedLevels   = 12   // distinct numbers in a factor that also has words, as in 1, 2, "other"
	mostCountedLevels = 25   // distinct whole numbers beside an open-ended class, as in 1, 2, "3+"
	mostWordLevels    = 1000 // with more levels, the labels are codes, and not words that people typed
)

// findDoubt returns the reason why a Text column is unlikely to be meant as a factor, or nil.
func (t *Table) findDoubt(c *Column) error {
	if lists.All(c.Levels, cell.IsPlaceholder) {
		return nil
	}
	if cell.LookLikeDates(c.Levels) {
		_, example, _ := c.firstCell(func(level int) bool { return !cell.IsPlaceholder(c.Levels[level]) })
		return fmt.Errorf("column %q holds dates, such as %q: write as.Date(%s) for a trend in days, "+
			"factor(%[3]s) for a level for each date, or . - %[3]s to leave it out",
			c.Name, cell.Shorten(example), inFormula(c.Name))
	}
	if t.notation.ParseAll(c.Levels) == nil {
		err := cmp.Or(t.checkDecimalMarks(c), t.checkAccountingNegatives(c), t.checkUnits(c), t.checkStrayWords(c))
		if err != nil {
			return err
		}
	}
	return cmp.Or(t.checkLetterCase(c), checkIdentifiers(c))
}

// errOrFactor returns an error for a cell. Its advice ends with writing factor(x), which accepts the column as it is.
func (t *Table) errOrFactor(c *Column, row int, label, problem string) error {
	return t.CellError(c.Name, row, "%q %s, or write factor(%s)", cell.Shorten(label), problem, inFormula(c.Name))
}

// checkIdentifiers finds a column that has at least 9 different labels for every 10 rows.
func checkIdentifiers(c *Column) error {
	if len(c.Levels) < fewestIdentifiers*9/10 {
		return nil
	}
	first := c.Codes[:min(len(c.Codes), 2*len(c.Levels))]
	if len(first) == 2*len(c.Levels) && !slices.Contains(first, 0) { // Most factors need no count of all their rows.
		return nil
	}
	rows := 0
	for _, count := range c.levelCounts() {
		rows += count
	}
	if rows < fewestIdentifiers || len(c.Levels) < rows-rows/10 {
		return nil
	}
	return fmt.Errorf("column %q looks like row identifiers, with %d labels in %d rows: "+
		"write . - %s to leave it out, or factor(%[4]s) for a level for each",
		c.Name, len(c.Levels), rows, inFormula(c.Name))
}

// checkLetterCase finds a word that is typed in two ways. Labels of one or two
// letters may differ by case alone, as the genotypes AA and Aa do.
func (t *Table) checkLetterCase(c *Column) error {
	if len(c.Levels) > mostWordLevels {
		return nil
	}
	seen := make(map[string]string, len(c.Levels))
	for level, label := range c.Levels {
		word := strings.ToLower(strings.TrimSuffix(norm.NFKC.String(label), "."))
		if other, ok := seen[word]; ok && len(label) > 2 {
			row, _, _ := c.firstCell(func(l int) bool { return l == level })
			return t.CellError(c.Name, row,
				"%q differs from %q only in letter case, character width or a final full stop: "+
					"spell them in one way, or write factor(%s) to keep both",
				cell.Shorten(label), cell.Shorten(other), inFormula(c.Name))
		}
		seen[word] = label
	}
	return nil
}

// checkDecimalMarks finds numbers whose points and commas are ambiguous, or contradict each other.
func (t *Table) checkDecimalMarks(c *Column) error {
	if slices.ContainsFunc(c.Levels, cell.IsWord) {
		return nil
	}
	mark := cmp.Or(t.notation.Mark, '.')
	row, label, found := c.firstCell(func(level int) bool {
		return !cell.IsNumberWith(c.Levels[level], mark) && !cell.IsPlaceholder(c.Levels[level])
	})
	if found {
		return t.errOrFactor(c, row, label, fmt.Sprintf("is not a number with the decimal mark %q: "+
			"write all numbers in one way, state the mark (--decimal)", string(rune(mark))))
	}
	row, label, _ = c.firstCell(func(level int) bool { return t.notation.IsAmbiguous(c.Levels[level]) })
	return t.errOrFactor(c, row, label, "is ambiguous, with either a decimal mark or a thousands separator: "+
		"state the decimal mark (--decimal), remove the separators")
}

var (
	// numberWithUnit captures what stands before and after the digits in $5, (5.00), 5% and 5 kg.
	numberWithUnit = regexp.MustCompile(`^[-+−(]?((?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF)?)\pZ?` +
		`[-−(]?\.?\d(?:[\d.,'\pZ]*\d)?` +
		`\pZ?((?:[%‰°\p{Sc}\pL][\pL/²³.]{0,7})?)\)?$`)
	// accountingNegative matches (5.00) and 5.00-.
	accountingNegative = regexp.MustCompile(`^(?:\(\d[\d.,]*\)|\d[\d.,]*-)$`)
	// countClass matches a class of a grouped count: 4+, <1, 5-9, "3 or more".
	countClass = regexp.MustCompile(`^(?:[<>≤≥]=? ?\d+|\d+ ?\+|\d+ ?(?:-|–|to) ?\d+|\d+ (?:or|and) \pL+)$`)
)

// checkAccountingNegatives finds numbers whose negative values are written as accountants write them.
func (t *Table) checkAccountingNegatives(c *Column) error {
	isAmount := func(label string) bool { return !cell.IsWord(label) || accountingNegative.MatchString(label) }
	if !lists.All(c.Levels, isAmount) {
		return nil
	}
	row, label, found := c.firstCell(func(level int) bool { return cell.IsWord(c.Levels[level]) })
	if !found {
		return nil
	}
	return t.errOrFactor(c, row, label, "looks like a negative number: put a minus sign in front of it")
}

// checkUnits finds two or more numbers that all have the same unit or currency sign.
func (t *Table) checkUnits(c *Column) error {
	unit, hasUnit, count := "", make([]bool, len(c.Levels)), 0
	for level, label := range c.Levels {
		if !cell.IsWord(label) {
			continue
		}
		parts := numberWithUnit.FindStringSubmatch(label)
		if parts == nil {
			return nil
		}
		found := parts[1] + parts[2]
		isOrdinal := found == "th"
		if found == "" || isOrdinal || unit != "" && found != unit {
			return nil
		}
		unit, hasUnit[level] = found, true
		count++
	}
	if count < 2 {
		return nil
	}
	row, label, _ := c.firstCell(func(level int) bool { return hasUnit[level] })
	return t.errOrFactor(c, row, label,
		fmt.Sprintf("is a number with the unit or sign %q: remove that from the cells", unit))
}

// checkStrayWords finds numbers among which a few cells are something else.
func (t *Table) checkStrayWords(c *Column) error {
	if !slices.ContainsFunc(c.Levels, cell.IsNumber) {
		return nil
	}
	isWord := make([]bool, len(c.Levels))
	var words []string
	numberLevels, allWhole := 0, true
	for level, label := range c.Levels {
		value, ok := cell.ParseNumber(label, cmp.Or(t.notation.Mark, '.'))
		switch {
		case ok || strings.Contains(label, ",") && cell.IsNumber(label):
			numberLevels++
			allWhole = allWhole && ok && value == math.Trunc(value)
		case !cell.IsPlaceholder(label):
			isWord[level] = true
			words = append(words, label)
		}
	}
	groupedCounts := allWhole && numberLevels <= mostCountedLevels && lists.All(words, countClass.MatchString)
	if numberLevels == 0 || len(words) == 0 || groupedCounts {
		return nil
	}
	wordRows, numberRows := 0, 0
	for level, count := range c.levelCounts() {
		if isWord[level] {
			wordRows += count
		} else {
			numberRows += count
		}
	}
	mostlyWords := wordRows > numberRows && len(words) >= numberLevels
	// In a factor such as 0.5, 1, "control", the numbers repeat and the words are in at least one row in twenty.
	repeatedCodes := numberLevels <= mostCodedLevels && numberRows >= 2*numberLevels &&
		wordRows >= max(2, numberRows/20) && !slices.ContainsFunc(words, isSpreadsheetError)
	if mostlyWords || repeatedCodes {
		return nil
	}
	row, label, _ := c.firstCell(func(level int) bool { return isWord[level] })
	if label == c.Name {
		return t.CellError(c.Name, row, "the header is repeated here: delete the line, or give the files one by one")
	}
	return t.errOrFactor(c, row, label,
		"is not a number, unlike most of the column: fix the cell, count it as missing (--na)")
}

// isSpreadsheetError recognises #DIV/0!, #NAME? and their like.
func isSpreadsheetError(label string) bool {
	return strings.HasPrefix(label, "#") && strings.ContainsAny(label, "!?")
}
