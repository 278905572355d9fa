package parquet

import (
	"math"
	"math/big"
	"strconv"
	"strings"
)

// mostScale is far above the 76 digits of the widest decimals in use.
const mostScale = 1000

// A decimal reads an integer that is to be divided by 10^scale.
type decimal struct {
	scale     int
	bigEndian bool // of any length, rather than an INT32 or INT64
}

func decimalMeaning(scale int, bigEndian bool) meaning {
	d := decimal{scale, bigEndian}
	return meaning{number: d.number, label: d.label}
}

// number rounds once: a quotient of exact operands does, and otherwise strconv must.
func (d decimal) number(raw []byte) float64 {
	const exactInteger, exactPower = 1 << 53, 22
	if n, ok := d.small(raw); ok && -exactInteger <= n && n <= exactInteger && d.scale <= exactPower {
		return float64(n) / math.Pow10(d.scale)
	}
	value, _ := strconv.ParseFloat(d.label(raw), 64) // out of range is infinite, as in CSV
	return value
}

// small returns the integer if it fits in 64 bits.
func (d decimal) small(raw []byte) (n int64, ok bool) {
	if !d.bigEndian {
		return signed(raw), true
	}
	if len(raw) > 0 {
		n = int64(int8(raw[0])) >> 7
	}
	for _, b := range raw {
		if n<<8>>8 != n {
			return 0, false
		}
		n = n<<8 | int64(b)
	}
	return n, true
}

func (d decimal) digits(raw []byte) string {
	if n, ok := d.small(raw); ok {
		return strconv.FormatInt(n, 10)
	}
	n := new(big.Int).SetBytes(raw)
	if raw[0] >= 0x80 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(raw))))
	}
	return n.String()
}

func (d decimal) label(raw []byte) string {
	text := d.digits(raw)
	if d.scale == 0 {
		return text
	}
	digits := strings.TrimPrefix(text, "-")
	sign := text[:len(text)-len(digits)]
	digits = strings.Repeat("0", max(0, d.scale+1-len(digits))) + digits
	point := len(digits) - d.scale
	return sign + digits[:point] + "." + digits[point:]
}
