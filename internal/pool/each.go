package pool

import "golang.org/x/sync/errgroup"

// Each calls work with every index below count, for up to width of them at once, and returns when all have ended.
func Each(count, width int, work func(index int)) {
	var group errgroup.Group
	group.SetLimit(width)
	for i := range count {
		group.Go(func() error {
			work(i)
			return nil
		})
	}
	// No call returns an error.
	_ = group.Wait()
}
