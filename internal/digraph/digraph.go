// Package digraph finds the cycles of a directed graph.
package digraph

import "slices"

// Components returns the strongly connected components (Kosaraju), each before those that it leads to.
func Components[T comparable](nodes []T, next func(T) []T) (components [][]T) {
	var finished []T
	previous, seen := map[T][]T{}, map[T]bool{}
	for _, node := range nodes {
		finished = visit(node, next, seen, finished)
		for _, other := range next(node) {
			previous[other] = append(previous[other], node)
		}
	}
	clear(seen)
	for _, node := range slices.Backward(finished) {
		if !seen[node] {
			components = append(components, visit(node, func(node T) []T { return previous[node] }, seen, nil))
		}
	}
	return components
}

// Reached lists a node and all that it leads to.
func Reached[T comparable](node T, next func(T) []T) []T {
	return visit(node, next, map[T]bool{}, nil)
}

// visit appends each unseen node that this one leads to, the deepest first.
func visit[T comparable](node T, next func(T) []T, seen map[T]bool, finished []T) []T {
	if seen[node] {
		return finished
	}
	seen[node] = true
	for _, other := range next(node) {
		finished = visit(other, next, seen, finished)
	}
	return append(finished, node)
}
