// Package postgres runs the PostgreSQL sample on the node, with a real server and a client that keeps count of its rows.
package postgres
