package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/skeg-operator/skeg/test/controlplane"
)

const serviceAccountDir = "/var/run/secrets/kubernetes.io/serviceaccount"

// Container is the one container of a pod that the node runs.
type Container struct {
	*controlplane.Process
	Pod *corev1.Pod
	// User is the pod's service account.
	User    *controlplane.User
	Started time.Time

	image *Image
	ip    string
	env   []string
	// infoFile is where bubblewrap says which process it started.
	infoFile string
	ready    atomic.Bool
}

// Address is the host and port of one of the container's named ports.
func (c *Container) Address(port string) string {
	for _, p := range c.Pod.Spec.Containers[0].Ports {
		if p.Name == port {
			port = strconv.Itoa(int(p.ContainerPort))
		}
	}
	return net.JoinHostPort(c.ip, port)
}

// Getenv is the value of a variable in the container's environment.
func (c *Container) Getenv(name string) string {
	for _, variable := range slices.Backward(c.env) {
		if value, found := strings.CutPrefix(variable, name+"="); found {
			return value
		}
	}
	return ""
}

func (n *Node) run(ctx context.Context, pod *corev1.Pod, image *Image) (*Container, error) {
	spec := pod.Spec.Containers[0]
	if len(pod.Spec.Containers) > 1 || len(spec.Command) > 0 || len(spec.EnvFrom) > 0 ||
		len(spec.VolumeMounts) != 1 || spec.VolumeMounts[0].MountPath != serviceAccountDir {
		return nil, errors.New("the node runs only one container, from its image's entry point, with a token as its only volume")
	}
	dir, err := os.MkdirTemp(n.cluster.Dir, "pod-")
	if err != nil {
		return nil, err
	}
	c := &Container{
		Pod: pod, Started: time.Now(), image: image, infoFile: filepath.Join(dir, "info.json"),
		ip: fmt.Sprintf("127.64.%d.%d", rand.IntN(256), 1+rand.IntN(254)),
	}
	c.User, err = n.cluster.ServiceAccount(ctx, pod.Namespace, pod.Spec.ServiceAccountName)
	if err != nil {
		return nil, err
	}
	secrets := filepath.Join(dir, "serviceaccount")
	// The mount points have to exist before the root turns read-only.
	for _, path := range []string{secrets, image.Root + "/proc", image.Root + "/dev", image.Root + serviceAccountDir} {
		if err := os.MkdirAll(path, 0o755); err != nil {
			return nil, err
		}
	}
	for name, content := range map[string]string{"token": c.User.Config.BearerToken, "namespace": pod.Namespace, "ca.crt": string(n.cluster.CABundle())} {
		if err := os.WriteFile(filepath.Join(secrets, name), []byte(content), 0o644); err != nil {
			return nil, err
		}
	}
	args, err := c.arguments()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(n.bwrap, slices.Concat([]string{
		"--unshare-user", "--uid", image.Config.User, "--gid", "0", "--cap-drop", "ALL",
		"--unshare-pid", "--as-pid-1", "--die-with-parent", "--unshare-uts", "--hostname", pod.Name,
		"--ro-bind", image.Root, "/", "--ro-bind", secrets, serviceAccountDir,
		"--proc", "/proc", "--dev", "/dev", "--tmpfs", "/dev/shm", "--remount-ro", "/dev",
		"--chdir", image.Config.WorkingDir, "--info-fd", "3", "--",
	}, image.Config.Entrypoint, args)...)
	c.env, err = c.environment(n.cluster.URL)
	if err != nil {
		return nil, err
	}
	cmd.Env = c.env
	info, err := os.Create(c.infoFile)
	if err != nil {
		return nil, err
	}
	defer info.Close()
	cmd.ExtraFiles = []*os.File{info}
	c.Process, err = controlplane.Spawn(cmd, filepath.Join(dir, "container.log"))
	return c, err
}

// arguments keeps the operator's two servers off the machine's other interfaces.
func (c *Container) arguments() ([]string, error) {
	args := slices.Clone(c.Pod.Spec.Containers[0].Args)
	for _, flag := range []string{"--metrics-bind-address=", "--health-probe-bind-address="} {
		i := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, flag+":") })
		if i < 0 {
			return nil, fmt.Errorf("the container needs the argument %s:PORT", flag)
		}
		args[i] = flag + c.ip + args[i][len(flag):]
	}
	return args, nil
}

func (c *Container) environment(apiServer string) ([]string, error) {
	server, err := url.Parse(apiServer)
	if err != nil {
		return nil, err
	}
	env := append(slices.Clone(c.image.Config.Env), "KUBERNETES_SERVICE_HOST="+server.Hostname(), "KUBERNETES_SERVICE_PORT="+server.Port())
	for _, variable := range c.Pod.Spec.Containers[0].Env {
		if from := variable.ValueFrom; from != nil {
			if from.FieldRef == nil || !strings.HasPrefix(from.FieldRef.FieldPath, "metadata.annotations['") {
				return nil, fmt.Errorf("the node takes %s only from an annotation", variable.Name)
			}
			variable.Value = c.Pod.Annotations[strings.Split(from.FieldRef.FieldPath, "'")[1]]
		}
		env = append(env, variable.Name+"="+variable.Value)
	}
	return env, nil
}

func (c *Container) probe(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	spec := c.Pod.Spec.Containers[0]
	for _, probe := range []*corev1.Probe{spec.LivenessProbe, spec.ReadinessProbe} {
		get := probe.HTTPGet
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+c.Address(get.Port.String())+get.Path, nil)
		if err != nil {
			return false
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return false
		}
		response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return false
		}
	}
	return true
}

// stop signals the container's own process, since bubblewrap passes no signal on. One that was
// ready has to end by itself, and well.
func (c *Container) stop() error {
	if !c.ready.Load() {
		c.Kill()
		return nil
	}
	text, err := os.ReadFile(c.infoFile)
	if err != nil {
		return err
	}
	var info struct {
		PID int `json:"child-pid"`
	}
	if err := json.Unmarshal(text, &info); err != nil || info.PID <= 0 {
		return fmt.Errorf("bubblewrap named no process: %q", text)
	}
	if err := syscall.Kill(info.PID, syscall.SIGTERM); err != nil {
		return err
	}
	select {
	case <-c.Done():
	case <-time.After(time.Duration(*c.Pod.Spec.TerminationGracePeriodSeconds) * time.Second):
		return errors.New("still running at the end of its grace period")
	}
	if code := c.ExitCode(); code != 0 {
		return fmt.Errorf("exited with status %d after SIGTERM:\n%s", code, c.Tail())
	}
	return nil
}
