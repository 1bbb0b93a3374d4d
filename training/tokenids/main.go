// Command tokenids gives training the token ids that the scanner would see.
//
// It reads {"text", "format"} records and writes, for each, a count (uint32)
// and that many ids (uint16), little-endian.
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"log"
	"math"
	"os"

	"github.com/cordon/cordon/internal/extract"
	"github.com/cordon/cordon/internal/tokenizer"
	"github.com/cordon/cordon/internal/weights"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: tokenids VOCABULARY < records")
	}
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(path string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	file, err := weights.Open(string(data))
	if err != nil {
		return err
	}
	vocabulary, err := tokenizer.Load(file)
	if err != nil {
		return err
	}
	in, out := json.NewDecoder(os.Stdin), bufio.NewWriter(os.Stdout)
	var tokens tokenizer.Tokens
	for {
		var record struct{ Text, Format string }
		if err := in.Decode(&record); errors.Is(err, io.EOF) {
			return out.Flush()
		} else if err != nil {
			return err
		}
		text := extract.Parse(context.Background(), []byte(record.Text), extract.Format(record.Format)).Text
		tokens.Reset(0)
		vocabulary.Append(&tokens, text, 0, len(text), math.MaxInt)
		for _, field := range []any{uint32(len(tokens.IDs)), tokens.IDs} {
			if err := binary.Write(out, binary.LittleEndian, field); err != nil {
				return err
			}
		}
	}
}
