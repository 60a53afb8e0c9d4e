package pool

import (
	"context"
	"fmt"
	"runtime/debug"

	"github.com/go-logr/logr"
)

// Task is work that has been given to a pool.
type Task[T any] struct {
	cancel context.CancelFunc
	done   chan struct{}
	result T
	err    error
}

// Start runs work once its permit is granted, and then calls ended. Work owns its inputs, and
// shares nothing with its caller but its result.
func Start[T any](ctx context.Context, permit *Permit, work func(context.Context) T, ended func()) *Task[T] {
	ctx, cancel := context.WithCancel(ctx)
	task := &Task[T]{cancel: cancel, done: make(chan struct{})}
	permit.pool.running.RLock()
	go func() {
		defer permit.pool.running.RUnlock()
		defer ended()
		defer permit.Release()
		defer close(task.done)
		defer cancel()
		select {
		case <-ctx.Done():
			task.err = ctx.Err()
		case <-permit.granted:
			task.err = Safely(ctx, func() error {
				task.result = work(ctx)
				return nil
			})
		}
	}()
	return task
}

// RunUntilItYields starts work, and returns when that has ended or has released the permit that it is given.
func RunUntilItYields[T any](ctx context.Context, work func(context.Context, *Permit) T) *Task[T] {
	alone := New(1)
	permit := alone.Reserve(func() {})
	task := Start(ctx, permit, func(ctx context.Context) T { return work(ctx, permit) }, func() {})
	<-alone.Reserve(func() {}).granted
	return task
}

// Cancel ends the task's context.
func (t *Task[T]) Cancel() { t.cancel() }

// Done is closed when the task has ended.
func (t *Task[T]) Done() <-chan struct{} { return t.done }

// Ended reports whether [Task.Result] would return at once.
func (t *Task[T]) Ended() bool {
	return IsClosed(t.done)
}

// Result waits for the task's end. There is an error if it panicked, or was cancelled before it began.
func (t *Task[T]) Result() (T, error) {
	<-t.done
	return t.result, t.err
}

// Safely runs work, and turns a panic into an error, so that it harms only what the work was for.
func Safely(ctx context.Context, work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v", cause)
			logr.FromContextOrDiscard(ctx).Error(nil, "A task panicked", "stack", string(debug.Stack()))
		}
	}()
	return work()
}
