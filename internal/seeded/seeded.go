// Package seeded makes the property tests that import it repeatable.
// The flag -rapid.seed=0 still draws a random seed.
package seeded

import (
	"flag"

	_ "pgregory.net/rapid" // defines the flag
)

func init() {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
}
