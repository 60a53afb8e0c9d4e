package drift

import (
	"slices"
	"testing"
)

func TestLargeObjectsAreCheckedApart(t *testing.T) {
	const half = maxChunkBytes / 2
	for _, c := range []struct{ sizes, want []int }{
		{nil, nil},
		{[]int{1, 2, 3}, []int{3}},
		{[]int{half, half, 1}, []int{2, 1}},
		{[]int{1, 4 * half, 4 * half, 1, 1}, []int{1, 1, 1, 2}},
	} {
		var works []work
		for _, size := range c.sizes {
			works = append(works, work{desired: &Desired{text: make([]byte, size)}})
		}
		var got []int
		for chunk := range chunks(works) {
			got = append(got, len(chunk))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("objects of %v bytes go in batches of %v, want %v", c.sizes, got, c.want)
		}
	}
}
