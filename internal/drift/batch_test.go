package drift

import (
	"slices"
	"testing"
)

func TestLargeObjectsAreCheckedApart(t *testing.T) {
	const half = maxPartBytes / 2
	for _, c := range []struct{ sizes, want []int }{
		{nil, nil},
		{[]int{1, 2, 3}, []int{3}},
		{[]int{half, half, 1}, []int{2, 1}},
		{[]int{1, 4 * half, 4 * half, 1, 1}, []int{1, 1, 1, 2}},
	} {
		var inputs []checkInput
		for _, size := range c.sizes {
			inputs = append(inputs, checkInput{desired: &Desired{text: make([]byte, size)}})
		}
		var got []int
		for part := range splitBySize(inputs) {
			got = append(got, len(part))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("objects of %v bytes go in parts of %v, want %v", c.sizes, got, c.want)
		}
	}
}
