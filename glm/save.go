package glm

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/goglm/goglm/family"
	"github.com/goglm/goglm/internal/display"
	"github.com/goglm/goglm/internal/files"
	"github.com/goglm/goglm/internal/parallel"
	"github.com/goglm/goglm/link"
)

const (
	formatName    = "goglm model"
	formatVersion = 2 // the newest; see [Model.version]
)

// maxModelBytes is the size of the largest model that is saved or loaded.
const maxModelBytes = 1 << 30

// envelopeBytes is more than an envelope adds to its model.
const envelopeBytes = 1000

// An envelope holds a saved model. The checksum covers the model without its white space.
type envelope struct {
	Format   string          `json:"format"`
	Version  int             `json:"version"`
	Checksum string          `json:"sha256"`
	Model    json.RawMessage `json:"model"`
}

type savedModel struct {
	Family    string          `json:"family"`
	Link      string          `json:"link"`
	Parameter *savedParameter `json:"parameter,omitempty"`
	estimate
	goodnessOfFit
}

type savedParameter struct {
	Value     display.Number `json:"value"`
	Estimated bool           `json:"estimated"`
	StdErr    display.Number `json:"std_error"`
}

// Save writes the model to a file as JSON, with no training rows. The file is
// replaced in one step, so a failed save leaves the old one whole.
func (m *Model) Save(path string) error {
	data, err := m.MarshalJSON()
	if err != nil {
		return err
	}
	return files.Replace(path, append(data, '\n'))
}

// MarshalJSON returns what [Model.Save] writes.
func (m *Model) MarshalJSON() ([]byte, error) {
	saved := savedModel{Family: m.family.Name(), Link: m.family.Link().Name()}
	saved.estimate, saved.goodnessOfFit = m.est, m.goodness()
	if p := m.family.Parameter(); p.Name != "" {
		saved.Parameter = &savedParameter{display.Number(p.Value), p.Estimated, display.Number(p.StdErr)}
	}
	payload, err := json.Marshal(saved)
	if err != nil {
		return nil, fmt.Errorf("cannot save the model: %w", err)
	}
	if len(payload) > maxModelBytes-envelopeBytes {
		return nil, fmt.Errorf("cannot save the model: it takes %d MB, and the limit is %d",
			len(payload)>>20, maxModelBytes>>20)
	}
	return seal(payload, m.version())
}

// version returns the oldest format version whose readers understand the model. A reader
// ignores the fields that it does not know, so any field that changes predictions needs a new version.
func (m *Model) version() int {
	version := m.estimator.formatVersion()
	sparse := m.est.Covariance != nil && !m.est.Covariance.IsPlain()
	if sparse || !m.est.Rules.IsZero() {
		return max(version, 2)
	}
	return version
}

func seal(payload []byte, version int) ([]byte, error) {
	return json.Marshal(envelope{formatName, version, checksum(payload), payload})
}

func checksum(payload []byte) string {
	var compact bytes.Buffer
	_ = json.Compact(&compact, payload) // what is not JSON is refused when it is decoded
	return fmt.Sprintf("%x", sha256.Sum256(compact.Bytes()))
}

// Load reads a model that [Model.Save] wrote. A link, family or formula function
// of your own must be registered first. The model predicts bit for bit as the
// original does, but has no training rows.
func Load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > maxModelBytes {
		return nil, fmt.Errorf("%s: %w: it has %d MB, and the limit is %d",
			path, ErrBadModel, info.Size()>>20, maxModelBytes>>20)
	}
	m, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Read is [Load] from a reader.
func Read(r io.Reader) (*Model, error) {
	m, err := read(r)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadModel, err)
	}
	return m, nil
}

// UnmarshalJSON reads what MarshalJSON wrote into a new Model.
func (m *Model) UnmarshalJSON(data []byte) error {
	loaded, err := Read(bytes.NewReader(data))
	if err == nil {
		*m = *loaded
	}
	return err
}

func read(r io.Reader) (_ *Model, err error) {
	defer parallel.Catch(&err)
	var e envelope
	limited := &io.LimitedReader{R: r, N: maxModelBytes}
	decoder := json.NewDecoder(limited)
	err = decoder.Decode(&e)
	switch {
	case limited.N == 0:
		return nil, fmt.Errorf("it is past the limit of %d MB", maxModelBytes>>20)
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return nil, errors.New("it is empty or cut short; restore it from a copy, or fit and save it again")
	case e.Format == formatName && e.Version > formatVersion:
		return nil, fmt.Errorf("it has format version %d, and this goglm reads up to %d; upgrade goglm",
			e.Version, formatVersion)
	case err != nil:
		return nil, fmt.Errorf("it is not a saved model, which is JSON from Save or glm fit --save (%w)", err)
	case e.Format != formatName || e.Version < 1:
		return nil, errors.New("it is JSON, but not from Save or glm fit --save")
	case decoder.More() || checksum(e.Model) != e.Checksum:
		return nil, errors.New("it was edited or damaged after it was saved; " +
			"restore it from a copy, or fit and save it again")
	}
	var saved savedModel
	if err := json.Unmarshal(e.Model, &saved); err != nil {
		return nil, err
	}
	fam, err := family.ByName(saved.Family)
	if err != nil {
		return nil, err
	}
	l, err := link.ByName(saved.Link)
	if err != nil {
		return nil, err
	}
	fam = fam.WithLink(l)
	p := saved.Parameter
	if p != nil && !p.Estimated {
		fam = fam.Known()
	}
	k := savedKind(&saved.estimate, fam)
	fam = k.extendFamily(fam)
	if p != nil {
		fam = fam.WithParameter(family.Parameter{
			Name: fam.Parameter().Name, Value: float64(p.Value), Estimated: p.Estimated, StdErr: float64(p.StdErr),
		})
	}
	m := &Model{kind: k, est: saved.estimate, family: fam, storage: noRows{}}
	m.goodness = func() goodnessOfFit { return saved.goodnessOfFit }
	if err := m.family.Validate(); err != nil {
		return nil, err
	}
	if !m.est.consistent(m.kind) {
		return nil, errors.New("its parts do not fit together; fit and save it again")
	}
	m.stdErr = m.standardErrors()
	return m, nil
}
