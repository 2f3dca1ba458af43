module example.com/remit/bench

go 1.26.0

replace example.com/remit => ../

require (
	example.com/remit v0.0.0-00010101000000-000000000000
	github.com/cedar-policy/cedar-go v1.9.3
)

require (
	github.com/go-json-experiment/json v1.27.2 // indirect
	golang.org/x/exp v0.0.0-20220921023135-46d9e7742f1e // indirect
)
