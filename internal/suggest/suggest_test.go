package suggest

import "testing"

func TestNearest(t *testing.T) {
	among := []string{"x", "income", "incomes", "Größe", "age"}
	for name, want := range map[string]string{
		"X": "x", "y": "", "": "", "incme": "income", "INCOMES": "incomes", "grösse": "Größe", "aeg": "age", "weight": "",
	} {
		if got, ok := Nearest(name, among); got != want || ok != (want != "") {
			t.Errorf("Nearest(%q) = %q, %v, want %q", name, got, ok, want)
		}
	}
}
