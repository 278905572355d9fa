// Package suggest finds the name that a user probably meant.
package suggest

import (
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
	allowed := min(size-1, max(2, size/3))
	for _, candidate := range among {
		if gap := utf8.RuneCountInString(candidate) - size; max(gap, -gap) > allowed {
			continue
		}
		if distance := levenshtein.ComputeDistance(name, strings.ToLower(candidate)); distance <= allowed {
			nearest, found, allowed = candidate, true, distance-1
		}
	}
	return nearest, found
}
