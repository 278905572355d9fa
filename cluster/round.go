package cluster

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"

	"github.com/goglm/goglm/internal/parallel"
)

const (
	kindSum    = "sum"
	kindGather = "gather"
	kindModel  = "model"
)

// A shape is what the parts of all members in one round have in common.
type shape struct {
	Kind          string
	Values, Peaks int    `json:",omitempty"` // of a sum
	Digest        string `json:",omitempty"` // of the model
}

// A part is what one member brings to a round: the bytes, or the name of a file that has them.
type part struct {
	shape
	Data []byte `json:",omitempty"`
	File string `json:",omitempty"`
}

// inline reports whether parts pass through the server. Only sums may, since the
// rest can hold rows, and only while those of a whole round fit well within one message.
func (s shape) inline(members int) bool {
	const mostEach, mostInAll = 32 << 10, 768 << 10
	return s.Kind == kindSum && 8*s.Values <= min(mostEach, mostInAll/members)
}

func outOfStep(format string, args ...any) error {
	return fault(fmt.Errorf("the members are out of step: %s; see that all workers run one build on one kind of processor, or fit with --members 1",
		fmt.Sprintf(format, args...)))
}

func checkInStep(round int, parts []part) error {
	for rank, p := range parts {
		if p.shape != parts[0].shape {
			return outOfStep("in round %d, member 0 brought %v and member %d brought %v", round, parts[0].shape, rank, p.shape)
		}
	}
	return nil
}

// combine returns the total of a round. It loads one part at a time, in order of rank.
func combine(parts []part, load func(part) ([]byte, error)) ([]byte, error) {
	var (
		gathered [][]byte
		sum      []float64
	)
	for rank, p := range parts {
		data, err := load(p)
		if err != nil {
			return nil, err
		}
		if p.Kind == kindGather {
			gathered = append(gathered, data)
			continue
		}
		values, err := decodeSum(data, p.Values)
		switch {
		case err != nil:
			return nil, err
		case rank == 0:
			sum = values
		default:
			parallel.Fold(sum, values, p.Peaks)
		}
	}
	if gathered != nil {
		return encode(gathered)
	}
	return encodeSum(sum), nil
}

// encodeSum keeps every bit, where JSON has no infinities.
func encodeSum(values []float64) []byte {
	data, _ := binary.Append([]byte{}, binary.LittleEndian, values) // floats always encode
	return data
}

func decodeSum(data []byte, n int) ([]float64, error) {
	if len(data) != 8*n {
		return nil, outOfStep("a sum of %d values met one of %d bytes", n, len(data))
	}
	values := make([]float64, n)
	_, err := binary.Decode(data, binary.LittleEndian, values)
	return values, err
}

func encode(value any) ([]byte, error) {
	var b bytes.Buffer
	err := gob.NewEncoder(&b).Encode(value)
	return b.Bytes(), err
}

func decode(data []byte, value any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(value) }
