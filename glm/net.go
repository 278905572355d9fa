package glm

import (
	"context"
	"errors"

	"github.com/goglm/goglm/solver"
)

type netConfig struct{ penalty }

// A penalty is that of an elastic net.
type penalty struct {
	Lambda float64 `json:"lambda"`
	Alpha  float64 `json:"alpha"`
}

// ElasticNet penalises the slopes.
func ElasticNet(lambda, alpha float64) Option {
	return func(c *config) { c.net = &netConfig{penalty{lambda, alpha}} }
}

func (s *sample) solveNet(context.Context, solver.Data) (*solver.Solution, error) {
	return nil, errors.New("the elastic net is not available")
}
