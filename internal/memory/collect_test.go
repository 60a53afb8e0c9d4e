package memory

import (
	"runtime"
	"testing"
	"time"
)

func TestRoomForGarbage(t *testing.T) {
	const mebibyte = 1 << 20
	for _, c := range []struct {
		name          string
		live, scanned uint64
		want          int
	}{
		{"before the first collection", 0, 0, 400},
		{"a small heap gets the least room", 8, 6, 200},
		{"text gets no room", 64, 10, 25},
		{"a fleet gets about twice what is scanned", 400, 208, 100},
	} {
		if got := percent(16*mebibyte, c.live*mebibyte, c.scanned*mebibyte); got != c.want {
			t.Errorf("%s: got GOGC=%d, want %d", c.name, got, c.want)
		}
	}
}

func TestEachCollectionIsHeardOf(t *testing.T) {
	heard := make(chan struct{}, 1)
	afterEachCollection(func() {
		select {
		case heard <- struct{}{}:
		default:
		}
	})
	timeout := time.After(time.Minute)
	for calls := 0; calls < 4; {
		select {
		case <-heard:
			calls++
		case <-timeout:
			t.Fatalf("the calls have ended after %d", calls)
		default:
			runtime.GC()
		}
	}
}

func TestChildrenKeepTheirShareOfAContainer(t *testing.T) {
	for container, want := range map[uint64]uint64{64: 32, 128: 64, 256: 192, 2000: 1800} {
		if got := ownShare(container<<20) >> 20; got != want {
			t.Errorf("of %d MiB, Go gets %d, want %d", container, got, want)
		}
	}
}
