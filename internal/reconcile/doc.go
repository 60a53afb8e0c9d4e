// Package reconcile moves one custom resource on. Start at [Resource.Reconcile], in reconcile.go, which reads top to bottom:
//
//  1. Collect the result of an action that has ended, and note it in the resource's results.
//  2. Observe the values, the records, the lookups and the health. That returns an observed state, and writes nothing to the cluster.
//  3. Plan: [release.Plan] gives the next step.
//  4. Check the objects for drift, in the background.
//  5. Report: move the rollout slot on, and write the status.
//  6. Act: start the step's action, in the background. Its end brings the next reconcile.
//
// A reconcile never waits for an action or a check. Only the goroutine that has the resource's name from the queue touches
// a [Resource]. An action gets a request that nobody changes, and the only way back up is to enqueue the name.
package reconcile
