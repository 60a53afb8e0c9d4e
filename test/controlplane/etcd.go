package controlplane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

func (c *ControlPlane) startEtcd(context.Context) error {
	for _, url := range []*string{&c.etcdURL, &c.peerURL} {
		if *url != "" {
			continue
		}
		address, err := FreeAddress()
		if err != nil {
			return err
		}
		*url = "http://" + address
	}
	var err error
	c.etcd, err = Spawn(exec.Command(c.Programs.Etcd,
		"--data-dir="+c.path("etcd"),
		"--unsafe-no-fsync",
		"--listen-client-urls="+c.etcdURL,
		"--advertise-client-urls="+c.etcdURL,
		"--listen-peer-urls="+c.peerURL,
		"--initial-advertise-peer-urls="+c.peerURL,
		"--initial-cluster=default="+c.peerURL,
	), c.path("etcd.log"))
	return err
}

// Backup copies etcd's data, for [ControlPlane.Restore]. The control plane is down meanwhile.
func (c *ControlPlane) Backup(ctx context.Context) error {
	return c.restart(ctx, func() error { return os.CopyFS(c.path("backup"), os.DirFS(c.path("etcd"))) }, 0)
}

// Restore takes etcd back to the backup. With a bump, it then skips that many revisions and compacts
// away all before them, which is what etcd's own tool does so that clients notice a restore.
func (c *ControlPlane) Restore(ctx context.Context, bump int) error {
	return c.restart(ctx, func() error {
		return errors.Join(os.RemoveAll(c.path("etcd")), os.Rename(c.path("backup"), c.path("etcd")))
	}, bump)
}

func (c *ControlPlane) restart(ctx context.Context, whileDown func() error, bump int) error {
	c.controllerManager.Kill()
	c.apiServer.Kill()
	if err := errors.Join(c.etcd.Terminate(time.Minute), whileDown(), c.startEtcd(ctx)); err != nil {
		return err
	}
	if err := c.bumpRevision(ctx, bump); err != nil {
		return fmt.Errorf("bumping etcd's revision: %w", err)
	}
	return errors.Join(c.StartAPIServer(ctx), c.startControllerManager(ctx))
}

func (c *ControlPlane) bumpRevision(ctx context.Context, count int) error {
	if count == 0 {
		return nil
	}
	err := wait.PollUntilContextTimeout(ctx, 100*time.Millisecond, startTimeout, true, func(ctx context.Context) (bool, error) {
		return answersOK(ctx, http.DefaultClient, c.etcdURL+"/health"), nil
	})
	var revision string
	for ; err == nil && count > 0; count-- {
		revision, err = c.callEtcd(ctx, "put", `{"key": "YnVtcA=="}`)
	}
	if err == nil {
		_, err = c.callEtcd(ctx, "compaction", `{"revision": `+revision+`}`)
	}
	return err
}

// callEtcd returns etcd's revision after a call.
func (c *ControlPlane) callEtcd(ctx context.Context, method, body string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.etcdURL+"/v3/kv/"+method, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("%s: %s", method, response.Status)
	}
	var answer struct{ Header struct{ Revision string } }
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer.Header.Revision, err
}
