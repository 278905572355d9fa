// Package suggest finds the name that a user probably meant.
package suggest

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// longest bounds the quadratic cost of comparing two names.
const longest = 200

// Nearest returns the first of the names that are closest to name, ignoring
// case. It reports false if none is close enough to be a slip of the fingers.
func Nearest(name string, among []string) (string, bool) {
	name = strings.ToLower(name)
	size := utf8.RuneCountInString(name)
	if size > longest {
		return "", false
	}
	nearest, found := "", false
	allowed := min(size/2, max(2, size/3))
	for _, candidate := range among {
		if gap := utf8.RuneCountInString(candidate) - size; max(gap, -gap) > allowed {
			continue
		}
		lower := strings.ToLower(candidate)
		distance := levenshtein.ComputeDistance(name, lower)
		if distance == 2 && sameLetters(name, lower) { // Swapping two letters is one slip.
			distance = 1
		}
		if distance <= allowed {
			nearest, found, allowed = candidate, true, distance-1
		}
	}
	return nearest, found
}

// Misspelt is a stricter [Nearest], for names such as those of functions, where a near name usually means
// something else: lag is not a slip for log. It allows another letter case, the same letters in
// another order, or one wrong letter in every four.
func Misspelt(name string, among []string) (string, bool) {
	const lettersPerError = 4
	lower := strings.ToLower(name)
	allowed := utf8.RuneCountInString(lower) / lettersPerError
	if len(lower) > longest {
		return "", false
	}
	likely := slices.DeleteFunc(slices.Clone(among), func(candidate string) bool {
		candidate = strings.ToLower(candidate)
		return !sameLetters(lower, candidate) && levenshtein.ComputeDistance(lower, candidate) > allowed
	})
	return Nearest(name, likely)
}

func sameLetters(a, b string) bool {
	return slices.Equal(slices.Sorted(slices.Values([]rune(a))), slices.Sorted(slices.Values([]rune(b))))
}
