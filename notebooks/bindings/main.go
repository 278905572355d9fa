// Command bindings prints a Go file that builds the named packages into
// gophernotes, whose interpreter cannot load an unpublished module by itself.
package main

import (
	"errors"
	"fmt"
	"go/format"
	"log"
	"os"

	"golang.org/x/tools/go/packages"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:]); err != nil {
		log.Fatalf("bindings: %v", err)
	}
}

func run(paths []string) error {
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, paths...)
	if err != nil {
		return err
	}
	if packages.PrintErrors(loaded) > 0 {
		return errors.New("the packages do not compile")
	}
	var f file
	for _, p := range loaded {
		f.register(p.Types)
	}
	source, err := format.Source(f.source())
	if err != nil {
		return fmt.Errorf("formatting the bindings: %w", err)
	}
	_, err = os.Stdout.Write(source)
	return err
}
