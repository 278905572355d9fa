package main

import "math"

func elementwiseKernels() []kernel {
	return []kernel{
		withScalar("shift", simd.sub),
		withScalar("scale", simd.mul),
		withScalar("over", func(v simd, x, numerator vector) vector { return v.div(numerator, x) }),
		binary("mul", simd.mul),
		binary("div", simd.div),
		binary("max", func(v simd, x, y vector) vector { return v.choose(x, greater, y, x, y) }),
		{"minusAbs", "(dst, x []float64)", minusAbs},
		{"addScaled", "(dst, x []float64, scale float64, y []float64)", addScaled},
		{"swap", "(dst, y, by []float64)", swap},
		{"shiftFloats", "(dst []float64, x *float64, shift float64)", func(v simd) {
			v.shiftFlagged(func(values vector) vector { return values })
		}},
		{"shiftInts", "(dst []float64, x *int, shift float64)", func(v simd) { v.shiftFlagged(v.toFloat) }},
		{"shiftDecimals", "(dst []float64, x *int32, scale, shift float64)", shiftDecimals},
		{"roundScaled", "(dst *int32, x []float64, scale float64)", roundScaled},
		{"joinCodes", "(dst, first, second []int32, size float64)", joinCodes},
		{"codeRange", "(codes []int32) (lo, hi float64)", codeRange},
		{"dot", "(x, y []float64) float64", dot},
		{"range", "(x []float64) (lo, hi, poison float64)", valueRange},
	}
}

// withScalar describes a kernel that combines each element with one number.
func withScalar(name string, f func(v simd, x, number vector) vector) kernel {
	return kernel{name, "(dst, x []float64, number float64)", func(v simd) {
		x, number := v.base("x"), v.scalar("number")
		v.fill(func(i register) vector { return f(v, v.load(element(x, i)), number) })
	}}
}

// binary describes a kernel that combines the elements of two slices.
func binary(name string, f func(v simd, x, y vector) vector) kernel {
	return kernel{name, "(dst, x, y []float64)", func(v simd) {
		x, y := v.base("x"), v.base("y")
		v.fill(func(i register) vector { return f(v, v.load(element(x, i)), v.load(element(y, i))) })
	}}
}

func minusAbs(v simd) {
	x := v.base("x")
	v.fill(func(i register) vector { return v.or(v.load(element(x, i)), signBit) })
}

func addScaled(v simd) {
	x, y, scale := v.base("x"), v.base("y"), v.scalar("scale")
	v.fill(func(i register) vector { return v.add(v.mul(scale, v.load(element(y, i))), v.load(element(x, i))) })
}

func swap(v simd) {
	x, y, by := v.base("dst"), v.base("y"), v.base("by")
	v.fill(func(i register) vector {
		first, second := v.load(element(x, i)), v.load(element(y, i))
		positive := v.apply(subtractIntegers, v.shiftRight(v.load(element(by, i)), 63), pattern(1))
		change := v.and(positive, v.xor(first, second))
		v.store(element(y, i), v.xor(change, second))
		return v.xor(change, first)
	})
}

// shiftFlagged reads 16-byte elements that hold a value, a flag and padding.
func (v simd) shiftFlagged(convert func(vector) vector) {
	x, shift, zero := v.integer("x"), v.scalar("shift"), v.zero()
	v.fill(func(register) vector {
		values, flags := v.loadPairs(at(x))
		v.advance(at(x).plus(2 * v.bytes()))
		// Subtracting a set flag from zero sets every bit, which makes the result a NaN.
		missing := v.apply(subtractIntegers, zero, v.and(flags, pattern(1)))
		return v.or(v.sub(convert(values), shift), missing)
	})
}

func shiftDecimals(v simd) {
	x, scale, shift := v.integer("x"), v.scalar("scale"), v.scalar("shift")
	v.fill(func(i register) vector { return v.sub(v.div(v.loadInt32(at(x).indexed(i, 4)), scale), shift) })
}

func roundScaled(v simd) {
	dst, x, scale, i := v.integer("dst"), v.base("x"), v.scalar("scale"), v.counter()
	v.loop(i, v.length("x"), v.lanes(), func() {
		scaled := v.mul(scale, v.load(element(x, i)))
		fitting := v.choose(constant(math.MaxInt32+0.5), greater, v.abs(scaled), scaled, constant(math.MinInt32))
		v.storeInt32(at(dst).indexed(i, 4), fitting)
	})
}

// joinCodes calculates in float64, which is exact, since the instruction sets have no common product of integers.
func joinCodes(v simd) {
	dst, first, second, size, i := v.base("dst"), v.base("first"), v.base("second"), v.scalar("size"), v.counter()
	v.loop(i, v.length("dst"), v.lanes(), func() {
		sum := v.loadInt32(at(second).indexed(i, 4))
		v.addProduct(sum, v.loadInt32(at(first).indexed(i, 4)), size)
		v.storeInt32(at(dst).indexed(i, 4), sum)
	})
}

func codeRange(v simd) {
	codes, i := v.base("codes"), v.counter()
	lo, hi := v.variable(constant(math.MaxInt32)), v.variable(constant(math.MinInt32))
	v.loop(i, v.length("codes"), v.lanes(), func() {
		value := v.loadInt32(at(codes).indexed(i, 4))
		v.update(minimum, lo, value)
		v.update(maximum, hi, value)
	})
	v.result(0, minimum, lo)
	v.result(1, maximum, hi)
}

func dot(v simd) {
	x, y := v.base("x"), v.base("y")
	sums := []vector{v.zero(), v.zero(), v.zero(), v.zero()}
	v.unrolled(v.length("x"), func(i register, vectors int) {
		for k, sum := range sums[:vectors] {
			v.addProduct(sum, v.load(element(x, i).plus(k*v.bytes())), v.load(element(y, i).plus(k*v.bytes())))
		}
	})
	v.result(0, add, v.add(v.add(sums[0], sums[1]), v.add(sums[2], sums[3])))
}

// valueRange returns the minimum, the maximum and a third result, poison. That is NaN if any element
// is NaN and otherwise zero, since the instructions for the minimum and maximum need not propagate NaN.
func valueRange(v simd) {
	x, i, zero := v.base("x"), v.counter(), v.zero()
	lo, hi, poison := v.variable(constant(math.Inf(1))), v.variable(constant(math.Inf(-1))), v.zero()
	v.loop(i, v.length("x"), v.lanes(), func() {
		value := v.load(element(x, i))
		v.update(minimum, lo, value)
		v.update(maximum, hi, value)
		v.update(or, poison, v.choose(value, equal, value, zero, value))
	})
	v.result(0, minimum, lo)
	v.result(1, maximum, hi)
	v.result(2, or, poison)
}
