package vec

import "math"

// JoinCodes sets dst to first*size + second, which must fit.
func JoinCodes(dst, first, second []int32, size int) {
	first, second, n := first[:len(dst)], second[:len(dst)], joinCodesKernel.head(len(dst))
	if n > 0 {
		joinCodesAsm(dst[:n], first, second, float64(size))
	}
	for i := n; i < len(dst); i++ {
		dst[i] = first[i]*int32(size) + second[i]
	}
}

// CodeRange returns the least and the greatest code. With none, it returns the greatest and the least int32.
func CodeRange(codes []int32) (lo, hi int32) {
	lo, hi = math.MaxInt32, math.MinInt32
	n := codeRangeKernel.head(len(codes))
	if n > 0 {
		least, most := codeRangeAsm(codes[:n])
		lo, hi = int32(least), int32(most)
	}
	for _, code := range codes[n:] {
		lo, hi = min(lo, code), max(hi, code)
	}
	return lo, hi
}
