package cluster

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/workflow"
)

// A model can outgrow a payload and even a history, and the client need not see
// the workers' storage. So it travels in parcels, each the result of a workflow
// of its own, where it can be fetched for as long as the server keeps the fit.
const (
	parcelWorkflowName = "glm.parcel"
	parcelBytes        = 500 << 10 // below the size at which Temporal warns
)

func parcelWorkflow(_ workflow.Context, parcel []byte) ([]byte, error) { return parcel, nil }

// A receipt is the result of a fit's workflow.
type receipt struct {
	Run     string
	Parcels int
}

func (r receipt) parcelID(i int) string { return fmt.Sprintf("glm-model/%s/%d", r.Run, i) }

// deliver hands the model in a file to the server.
func (h *host) deliver(ctx context.Context, fit *holding, file string) (receipt, error) {
	r := receipt{Run: fit.ref.Run}
	model, err := fit.folder.read(file)
	if err != nil {
		return r, err
	}
	var packed bytes.Buffer
	packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
	_, err = packer.Write(model)
	if err := errors.Join(err, packer.Close()); err != nil {
		return r, err
	}
	for parcel := range slices.Chunk(packed.Bytes(), parcelBytes) {
		run, err := h.client.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
			ID: r.parcelID(r.Parcels), TaskQueue: h.queue,
			WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY, // a retry finds what is there
		}, parcelWorkflowName, parcel)
		if err == nil {
			err = run.Get(ctx, nil)
		}
		if err != nil {
			return r, err
		}
		r.Parcels++
	}
	return r, nil
}

// collect fetches the parcels and returns what they hold.
func (r receipt) collect(ctx context.Context, c client.Client) (io.Reader, error) {
	var packed bytes.Buffer
	for i := range r.Parcels {
		var parcel []byte
		if err := c.GetWorkflow(ctx, r.parcelID(i), "").Get(ctx, &parcel); err != nil {
			return nil, fmt.Errorf("cannot fetch the model from the server: %w", err)
		}
		packed.Write(parcel)
	}
	return gzip.NewReader(&packed)
}
