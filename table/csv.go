package table

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/goglm/goglm/internal/cell"
	"github.com/goglm/goglm/internal/csv"
	"github.com/goglm/goglm/internal/lists"
	"github.com/goglm/goglm/internal/origin"
)

// ReadCSV reads delimited text, which may be gzipped. It finds the separator, the
// decimal mark and the header, and finds the type of each column from all of its cells.
func ReadCSV(r io.Reader, opts ...Option) (*Table, error) {
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	file, err := csv.Scan(r, "", s.csv)
	if err != nil {
		return nil, err
	}
	return parseFiles([]*csv.File{file}, s)
}

// ReadFiles reads the rows of all the files, or folders of them, as ReadCSV would. Columns are
// matched by name, and each file may be written in its own way.
func ReadFiles(paths []string, opts ...Option) (*Table, error) {
	s, err := newSettings(opts)
	if err != nil {
		return nil, err
	}
	if len(paths) == 0 {
		return nil, errors.New("no files to read")
	}
	paths, err = s.list(paths)
	if err != nil {
		return nil, err
	}
	var files []*csv.File
	var errEmpty error
	for _, path := range paths {
		handle, err := s.open(path)
		if err != nil {
			return nil, err
		}
		defer handle.Close()
		file, err := csv.Scan(handle, path, s.csv)
		switch {
		case errors.Is(err, csv.ErrEmpty): // programs that write a file for each shard leave some empty
			errEmpty = err
		case err != nil:
			return nil, err
		default:
			files = append(files, file)
		}
		if file == nil || file.InMemory() {
			handle.Close() // there may be more files than a process can have open
		}
	}
	if files == nil {
		return nil, errEmpty
	}
	return parseFiles(files, s)
}

func parseFiles(files []*csv.File, s *settings) (*Table, error) {
	names := files[0].Names()
	if s.choose == nil {
		if err := checkNoExtraColumns(files, names); err != nil {
			return nil, err
		}
	}
	chosen, readsText := s.chosen(names), s.readsText()
	result, err := csv.Parse(files, chosen, readsText)
	if err != nil {
		return nil, err
	}
	if result.Rows == 0 {
		return nil, origin.InFile(files[0].Name(), ErrOnlyHeader)
	}
	t, err := parsedTable(result, func(t *Table, text *Column) *Column {
		if readsText(text.Name) {
			return text
		}
		return t.inferKind(text)
	})
	if err == nil && len(chosen) < len(names) {
		t, err = t.listing(names)
	}
	if err == nil {
		t, err = t.withKeys(s.keysOf(files[0].Name()), t.origins, readsText)
	}
	if err != nil {
		return nil, err
	}
	return t.withRules(s.rules, nil)
}

func checkNoExtraColumns(files []*csv.File, names []string) error {
	known := positions(names)
	for _, file := range files[1:] {
		for _, name := range file.Names() {
			if _, ok := known[name]; !ok {
				return origin.InFile(files[0].Name(), origin.MissingColumn(name, file.Name()))
			}
		}
	}
	return nil
}

// parsedTable returns the table of a result. ofText may give another kind to a column that was parsed as text.
func parsedTable(result *csv.Result, ofText func(t *Table, text *Column) *Column) (t *Table, err error) {
	parsed := result.Columns
	names := lists.Map(parsed, func(c *csv.Column) string { return c.Name })
	t, err = newTable(names, result.Rows, func(i int) (*Column, error) {
		from := parsed[i]
		parsed[i] = nil // frees the dictionaries
		if from.Numbers == nil {
			return ofText(t, factorColumn(from.Name, from.Text, cell.IsMissing)), nil
		}
		c := NumberColumn(from.Name, from.Numbers)
		c.text = knownText(from.Spellings)
		return c, nil
	})
	if err != nil {
		return nil, err
	}
	t.origins, t.notation = result.Origins, result.Notation
	return t, nil
}

// Files returns the rows of CSV files, or folders of them, as a [Source]. They are read as [ReadFiles] reads them.
func Files(paths ...string) Source {
	paths = slices.Clone(paths)
	return sourceFunc(func(r *Reading) error {
		listed, err := r.List(paths)
		if err != nil {
			return err
		}
		for _, path := range listed {
			file, err := r.Open(path)
			if err != nil {
				return err
			}
			if err := errors.Join(r.addCSV(file, path), file.Close()); err != nil {
				return err
			}
		}
		return nil
	})
}

// Reader returns the rows of CSV text as a [Source] that can be read once.
func Reader(text io.Reader) Source {
	return sourceFunc(func(r *Reading) error { return r.addCSV(text, "") })
}

// addCSV cuts text into pieces. The path is empty unless the text is from a file.
func (r *Reading) addCSV(text io.Reader, path string) error {
	reader, err := csv.Open(text, r.settings.csv)
	if errors.Is(err, csv.ErrEmpty) {
		r.errEmpty = origin.InFile(path, err)
		return nil
	}
	if err != nil {
		return origin.InFile(path, err)
	}
	chosen, err := r.Choose(path, reader.Names())
	if err != nil {
		return err
	}
	readsText := r.settings.readsText()
	for !reader.Done() {
		piece, err := reader.NextPiece(r.backing(path))
		if err != nil {
			return origin.InFile(path, err)
		}
		err = r.Add(path, func(emit func(*Table) error) error { return emitPiece(piece, chosen, readsText, emit) })
		if err != nil {
			return err
		}
	}
	return nil
}

// backing says where the next piece finds its text again.
func (r *Reading) backing(path string) (b csv.Backing) {
	const piecesInMemory = 4 // so that a small input needs no temporary file
	if open := r.settings.open; path != "" {
		b.Reopen = func() (*os.File, error) { return open(path) }
	}
	if r.pieces >= piecesInMemory {
		b.Copy = &r.textCopy
	}
	return b
}

// emitPiece leaves text as text, since its kind depends on all pieces. The exception is
// numbers with a known decimal mark, which no other piece could give another meaning.
func emitPiece(piece *csv.Piece, names []string, readsText func(name string) bool, emit func(*Table) error) error {
	result, err := piece.Parse(names, readsText)
	if err != nil || result.Rows == 0 {
		return err
	}
	t, err := parsedTable(result, func(t *Table, text *Column) *Column {
		if t.notation.Mark == 0 || readsText(text.Name) || lists.All(text.Levels, cell.IsPlaceholder) {
			return text
		}
		if values := t.notation.ParseAll(text.Levels); values != nil {
			return text.withValues(Number, values, levelTraits(Number, values))
		}
		return text
	})
	if err != nil {
		return err
	}
	t.reparse = reparserOf(piece)
	return emit(t)
}

// A reparser parses some columns of a piece of CSV a second time, as text.
type reparser func(names []string) (*Table, error)

func reparserOf(piece *csv.Piece) reparser {
	return func(names []string) (*Table, error) {
		result, err := piece.ParseAsText(names)
		if err != nil {
			return nil, err
		}
		return parsedTable(result, func(_ *Table, text *Column) *Column { return text })
	}
}
