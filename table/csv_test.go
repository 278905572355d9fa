package table

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/goglm/goglm/internal/csv"
)

const (
	cleanText = "n,x,g,ok\n4,-1.25,pâle,FALSE\n5,NA,ash,TRUE\n9,0.5,ash,TRUE\n"
	cleanDump = `n[4 5 9] x[-1.25 NaN 0.5] g["pâle" "ash" "ash"] ok?[0 1 1]`
)

func respell(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanText) }

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(io.WriteString(w, text))
	w.Close()
	return packed.String()
}

var utf16 = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)

var savedForms = map[string]string{
	"clean":               cleanText,
	"no last newline":     strings.TrimSpace(cleanText),
	"mark and CRLF":       "\ufeff" + respell("\n", "\r\n"),
	"CR":                  respell("\n", "\r"),
	"UTF-16 with tabs":    must(utf16.NewEncoder().String(respell(",", "\t"))),
	"gzip":                gzipped(cleanText),
	"semicolons":          respell(",", ";"),
	"decimal commas":      respell(",", ";", ".", ","),
	"quoted commas":       respell("-1.25", `"-1,25"`, "0.5", `"0,5"`),
	"bars":                respell(",", "|"),
	"aligned":             respell(",", "   "),
	"sep line":            "sep=;\n" + respell(",", ";"),
	"padded":              respell(",", " , "),
	"all quoted":          `"` + strings.TrimSuffix(respell(",", `","`, "\n", "\"\n\""), `"`),
	"trailing separator":  respell("\n", ",\n"),
	"trailing in rows":    respell("E\n", "E,\n"),
	"padded title":        "Survey,,,\n,,,\n" + cleanText,
	"short title":         "Survey\n\n" + cleanText,
	"title with commas":   "Survey, north, spring, 2024\n\n" + cleanText,
	"metadata":            "\"Big\" survey\nExported,2024-01-01\n# a, b, c, d\n" + cleanText,
	"empty rows":          respell("5,NA", "\n  \n\"\",\"\"\n5,NA") + ",,,\n,,,\n",
	"row names":           `"",` + respell("\n4", "\n1,4", "\n5", "\n2,5", "\n9", "\n3,9"),
	"spaces and tabs":     respell("n,x,g,", "n\tx g\t", ",", "\t"),
	"spaced header":       respell("n,x,g,", "n x g ", ",", " \t"),
	"single quotes":       "# from R\n" + respell("n,x,g,ok", "'n' 'x' 'g' 'ok'", "ash", "'ash'", ",", " "),
	"quoted names":        respell("n,x,g,ok", "'n','x','g','ok'"),
	"title of four words": "Trees of the north\n" + respell(",", "\t"),
	"write.table": respell("n,x", `"n" "x"`, ",", " ", "\n4", "\n\"1\" 4", "\n5", "\n\"2\" 5", "\n9",
		"\n\"3\" 9"),
}

func TestSavedForms(t *testing.T) {
	for name, text := range savedForms {
		t.Run(name, func(t *testing.T) {
			equal(t, dump(must(read(text))), cleanDump)
			equal(t, dump(must(ReadCSV(iotest.OneByteReader(strings.NewReader(text)), chunksOf(8)))), cleanDump)
		})
	}
}

func TestEdges(t *testing.T) {
	for text, want := range map[string]string{
		"x\n1\n\n3\n\n\n":                           "x[1 NaN 3]",
		"x\n1,5\n2,5\n":                             "x[1.5 2.5]",
		"full name\nAda King\nLi, Na\n":             `full name["Ada King" "Li, Na"]`,
		"a,b\nNA,NA\n1,2\n":                         "a[NaN 1] b[NaN 2]",
		"a,,b\n1,2,3\n":                             "a[1] V2[2] b[3]",
		"x g\n1 \"a, b\"\n2 c,d\n3 'e f'\n4 'tis\n": `x[1 2 3 4] g["a, b" "c,d" "e f" "'tis"]`,
		"0,1\n5,6\n":                                "0[5] 1[6]",
		"a,b\n5\" pipe,\"x\r\n\"\"y\"\",z\"\n":      `a["5\" pipe"] b["x\n\"y\",z"]`,
		"kg, net;cm, all\n1,5;2,5\n":                "kg, net[1.5] cm, all[2.5]",
		"a;b\n1.234;0,5\n":                          "a[1234] b[0.5]",
		"a;b;c\n1.234;0,5;0.25\n":                   `a["1.234"] b[0.5] c[0.25]`,
		"a;b\n6,288;0.07\n":                         `a["6,288"] b[0.07]`,
		"a;b\n1.234;5\n":                            `a["1.234"] b[5]`,
		"a,b\n1.234,5\n":                            `a[1.234] b[5]`,
		"a,b\n1.0,1\n1,1\n2,1\n2,1\n07,1\nx,1":      `a["1.0" "1" "2" "2" "07" "x"] b[1 1 1 1 1 1]`,
	} {
		equal(t, dump(must(read(text))), want)
	}
}

func TestOptions(t *testing.T) {
	latin := must(charmap.Windows1252.NewEncoder().String(cleanText))
	equal(t, dump(must(read(latin, Encoding("windows-1252")))), cleanDump)
	failsWith(t, errOf(read(latin)), "line 2", "--encoding")
	failsWith(t, errOf(read(latin, Encoding("utf-8"))), "line 2")
	failsWith(t, errOf(read(latin, Encoding("klingon"))), "unknown encoding")
	equal(t, dump(must(read("a:b\n1.234:007", Separator(':'), DecimalMark(','), KeepText("b")))), `a[1234] b["007"]`)
	equal(t, dump(must(read("a;b\n1.234;1", DecimalMark('.')))), "a[1.234] b[1]")
	failsWith(t, errOf(read(cleanText, Separator('"'))), "separator")
	failsWith(t, errOf(read(cleanText, DecimalMark(';'))), "decimal mark")

	some := must(read(cleanText, Select(func([]string) []string { return []string{"x", "absent"} })))
	equal(t, strings.Join(some.Names(), " "), "n x g ok")
	equal(t, dump(must(FromGota(some.Gota()))), "x[-1.25 NaN 0.5]")
	failsWith(t, errOf(some.Column("g")), "not selected")
}

func TestNoHeader(t *testing.T) {
	_, rows, _ := strings.Cut(cleanText, "\n")
	want := `V1[4 5 9] V2[-1.25 NaN 0.5] V3["pâle" "ash" "ash"] V4?[0 1 1]`
	for _, text := range []string{
		rows, "# a comment\n" + rows, strings.ReplaceAll(rows, ",", " "), strings.ReplaceAll(rows, "\n", ",\n"),
	} {
		equal(t, dump(must(read(text, NoHeader()))), want)
		equal(t, dump(must(Collect(Reader(strings.NewReader(text)), NoHeader(), chunksOf(2)))), want)
	}
	equal(t, must(read(rows, NoHeader())).Where(0), "row 1 (line 1)")
	equal(t, dump(must(read("7\n8\n", NoHeader()))), "V1[7 8]")
	failsWith(t, errOf(must(read("a,b\nc,d\n")).Column("V2")), "--no-header")
}

func TestFaultyFiles(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "empty",
		"a,b\n":                      "no data rows",
		"a,b,a\n1,2,3":               `"a" appears more than once`,
		"1.5,2\n3,4":                 "where the header should be",
		"31,Clerk,0,0\n45,Baker,1,0": "--no-header",
		cleanText + "3,0.5\n":        `line 5 ("3,0.5") has 2`,
		cleanText + "3,0,5,ash,T\n":  "line 5",
		cleanText + "3,0,5,ash,\n":   "line 5",
		"a,b\n1,5,2,5\n3,5,4,5":      "line 2",
		cleanText + "1,2,\"a,T\n":    "line 5: a quote",
		cleanText + `1,2,"a"b,T`:     "line 5: text follows",
		cleanText + "Total,1,,\n":    "totals",
		"a\x00,\x00b\x00":            "utf-16",
		"PK\x03\x04":                 "spreadsheet",
		gzipped(cleanText)[:40]:      "unexpected EOF",

		strings.Repeat("a,", csv.MaxColumns+1): "limit",
	} {
		failsWith(t, errOf(read(text)), want)
	}
}

func TestARowOfTotalsIsRefusedWhereverTheChunksEnd(t *testing.T) {
	for size := 1; size < len(cleanText)+20; size++ {
		failsWith(t, errOf(read(cleanText+"Total,1,,\n", chunksOf(size))), "totals")
	}
}

type endless byte

func (e endless) Read(p []byte) (int, error) {
	return copy(p, bytes.Repeat([]byte{byte(e)}, len(p))), nil
}

func TestEndlessLines(t *testing.T) {
	for _, start := range []string{"", "a,b\n" + strings.Repeat("1,2\n", 40) + `"`} {
		failsWith(t, errOf(ReadCSV(io.MultiReader(strings.NewReader(start), endless('x')))), "limit")
	}
}

func TestReadErrorIsKept(t *testing.T) {
	cause := errors.New("cause")
	_, err := ReadCSV(io.MultiReader(strings.NewReader(cleanText), iotest.ErrReader(cause)))
	if !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestWhere(t *testing.T) {
	data := must(read("Title\n\na,b\n1,x\n\n2,\"y\nz\"\n3,x\n4,x\n", chunksOf(8)))
	for row, want := range []string{"row 1 (line 4)", "row 2 (line 6)", "row 3 (line 8)", "row 4 (line 9)"} {
		equal(t, data.Where(row), want)
	}
}

func TestReadFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"a.csv": "x,g\n1.5,01\n", "b.csv": "g;x\nz;2,5\n", "empty.csv": "x,g\n", "other.csv": "x,h\n7,1\n",
	} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	data := must(ReadFiles([]string{"a.csv", "empty.csv", "b.csv"}))
	equal(t, dump(data), `x[1.5 2.5] g["01" "z"]`)
	equal(t, data.Where(1), `row 2 (line 2 of "b.csv")`)
	failsWith(t, errOf(ReadFiles([]string{"a.csv", "other.csv"})), `no column "h"`)
	only := func(name string) Option { return Select(func([]string) []string { return []string{name} }) }
	failsWith(t, errOf(ReadFiles([]string{"a.csv", "other.csv"}, only("g"))), `"other.csv": there is no column "g"`)
	equal(t, show(must(must(ReadFiles([]string{"a.csv", "other.csv"}, only("x"))).Column("x"))), "[1.5 7]")
	if err := errOf(ReadFiles([]string{"absent.csv"})); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func TestMoreSpellingsOfMissing(t *testing.T) {
	text := "x,g\nunknown,a\n-999,unknown\n2.5,b\n" + strings.Repeat("\n", 60)
	equal(t, dump(must(read(text, Missing("unknown", "-999")))), `x[NaN NaN 2.5] g["a" "" "b"]`)
}

func TestFromRecords(t *testing.T) {
	rows := must(FromRecords(map[string]any{"x": 1, "b": true, "g": "a", "m": 2.5},
		map[string]any{"x": nil, "b": false, "m": "z"}))
	equal(t, dump(rows), `b?[1 0] g["a" ""] m["2.5" "z"] x[1 NaN]`)
	failsWith(t, errOf(must(FromRecords(map[string]any{"x": []any{}})).Column("x")), `column "x", row 1`)
}
