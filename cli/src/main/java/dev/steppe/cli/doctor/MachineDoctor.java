package dev.steppe.cli.doctor;

import dev.steppe.cli.client.CaCertificateLoader;
import dev.steppe.cli.terminal.CommandFailedException;
import dev.steppe.cli.tls.PemFiles;
import dev.steppe.model.protocol.ServiceRole;
import dev.steppe.model.protocol.doctor.Finding;
import dev.steppe.model.protocol.doctor.MachineChecks;
import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.SocketException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** Checks that this machine can run what a folder of {@code steppe cluster init} would install. It changes nothing. */
final class MachineDoctor {
    private static final String PROGRAMS = "programs";
    private static final String DRIVERS = "drivers";
    private static final String NETWORK = "network";
    private static final Map<String, List<Integer>> PORTS = new TreeMap<>(Map.of(
            "server", List.of(4646, 4647, 4649),
            "gateway", List.of(4646),
            "scheduler", List.of(4647),
            "agent", List.of(4648),
            "redis", List.of(6379),
            "sentinel", List.of(26_379)));

    private final List<Finding> findings = new ArrayList<>();

    private MachineDoctor() {}

    static List<Finding> check(@Nullable Path folder) throws IOException {
        if (folder != null && !Files.exists(folder.resolve("agent.env"))) {
            throw new CommandFailedException(folder
                    + " is not a server's or an agent's folder from `steppe cluster init`, or you may not read it");
        }
        MachineDoctor doctor = new MachineDoctor();
        doctor.checkMachine();
        if (folder != null) {
            doctor.checkFolder(folder);
        }
        return doctor.findings;
    }

    private void checkMachine() throws IOException {
        findings.add(MachineChecks.disk(
                "/var/lib", Files.getFileStore(Path.of("/var/lib")).getUsableSpace()));
        require(
                PROGRAMS,
                "systemctl",
                "which starts the services",
                "Use a machine with systemd, or start each unit's command some other way.");
        require(DRIVERS, "perl", "which every driver but docker needs", "Install perl-base.");
        require(DRIVERS, "bwrap", "which the exec and java drivers need", "Install bubblewrap.");
        findings.add(
                Stream.of("/sys/fs/cgroup/cgroup.controllers", "/sys/fs/cgroup/memory")
                                .map(Path::of)
                                .anyMatch(Files::exists)
                        ? Finding.ok(DRIVERS, "cgroups are mounted")
                        : Finding.warning(
                                DRIVERS,
                                "cgroups are not mounted, so no task's memory can be limited",
                                "Mount them at /sys/fs/cgroup."));
        findings.add(Finding.ok(
                DRIVERS,
                isInstalled("dockerd")
                        ? "Docker is installed"
                        : "Docker is not installed; only the docker driver needs it"));
    }

    private void checkFolder(Path folder) throws IOException {
        for (Map.Entry<String, List<Integer>> service : PORTS.entrySet()) {
            if (Files.exists(folder.resolve("systemd/steppe-" + service.getKey() + ".service"))) {
                service.getValue().forEach(port -> checkPort(service.getKey(), port));
            }
        }
        if (Files.exists(folder.resolve("redis.conf"))) {
            require(
                    PROGRAMS,
                    "redis-server",
                    "which holds the journal",
                    "Install Redis 6.2 or later, and disable the unit that comes with it.");
        }
        for (ServiceRole role : ServiceRole.values()) {
            Path file = folder.resolve("tls").resolve(role.certificateFile());
            if (Files.exists(file)) {
                checkCertificate("the " + role, PemFiles.certificate(file));
            }
        }
        for (String name : List.of("server.env", "scheduler.env")) {
            if (Files.exists(folder.resolve(name))) {
                checkOwnAddress(setting(folder.resolve(name), "STEPPE_ADVERTISE"));
            }
        }
        SSLContext trust = CaCertificateLoader.in(folder.resolve("tls").resolve(ServiceRole.AUTHORITY_FILE));
        for (String server :
                setting(folder.resolve("agent.env"), "STEPPE_SERVERS").split(",", -1)) {
            checkServer(server, trust);
        }
    }

    private void checkPort(String service, int port) {
        try (ServerSocket _ = new ServerSocket(port)) {
            findings.add(Finding.ok("ports", "port %d is free for the %s".formatted(port, service)));
        } catch (IOException _) {
            findings.add(Finding.problem(
                    "ports",
                    "port %d, which the %s needs, is in use".formatted(port, service),
                    "Stop what `ss -ltnp sport = %d` shows. If that is Steppe, this machine has joined: run `steppe doctor` without -machine."
                            .formatted(port)));
        }
    }

    private void checkCertificate(String owner, X509Certificate certificate) {
        findings.add(
                certificate.getNotBefore().toInstant().isAfter(Instant.now())
                        ? Finding.problem(
                                MachineChecks.CLOCKS,
                                "by this machine's clock, the certificate of " + owner + " is not valid yet",
                                "Set the clock: `timedatectl set-ntp true`.")
                        : MachineChecks.certificate(
                                owner, certificate.getNotAfter().toInstant(), Instant.now()));
    }

    /** Only a warning, since an address may be translated on its way here. */
    private void checkOwnAddress(String host) throws SocketException {
        try {
            for (InetAddress address : InetAddress.getAllByName(host)) {
                if (address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null) {
                    findings.add(Finding.ok(NETWORK, host + " is this machine"));
                    return;
                }
            }
            findings.add(Finding.warning(
                    NETWORK,
                    "this folder is for " + host + ", which is not an address of this machine",
                    "Use this machine's own folder, unless that address is forwarded here."));
        } catch (UnknownHostException _) {
            // The check of the servers reports it.
        }
    }

    /** A machine that refuses the connection is within reach, and is merely not installed yet. */
    private void checkServer(String server, SSLContext trust) {
        try {
            HttpsURLConnection connection = (HttpsURLConnection)
                    URI.create("https://" + server + "/internal/ping").toURL().openConnection(Proxy.NO_PROXY);
            connection.setSSLSocketFactory(trust.getSocketFactory());
            connection.setConnectTimeout(3_000);
            connection.setReadTimeout(10_000);
            Instant asked = Instant.now();
            connection.getResponseCode();
            findings.add(Finding.ok(NETWORK, server + " answers, with a certificate of this cluster"));
            // The Date header is rounded down to a second.
            findings.add(MachineChecks.clock(
                    server,
                    Instant.ofEpochMilli(connection.getDate()),
                    "this machine's",
                    asked.minusSeconds(1),
                    Instant.now()));
        } catch (ConnectException _) {
            findings.add(Finding.ok(NETWORK, server + " does not run yet"));
        } catch (UnknownHostException _) {
            findings.add(Finding.problem(
                    NETWORK, "the name in " + server + " does not resolve", "Add it to DNS or to /etc/hosts."));
        } catch (SSLException e) {
            findings.add(Finding.problem(
                    MachineChecks.CERTIFICATES,
                    "%s has no valid certificate of this cluster (%s)".formatted(server, e.getMessage()),
                    "Check both clocks, and that both folders come from the same `steppe cluster init`."));
        } catch (IOException e) {
            findings.add(Finding.problem(
                    NETWORK,
                    "%s is out of reach (%s)".formatted(server, e.getMessage()),
                    "Start that machine, and open ports 4646 to 4649 between the cluster's machines."));
        }
    }

    private void require(String check, String program, String purpose, String fix) {
        findings.add(
                isInstalled(program)
                        ? Finding.ok(check, program + " is installed")
                        : Finding.warning(check, "%s, %s, is not installed".formatted(program, purpose), fix));
    }

    /** On the PATH that systemd gives a service, which may not be the caller's. */
    private static boolean isInstalled(String program) {
        return Stream.of("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin")
                .anyMatch(it -> Files.isExecutable(Path.of(it, program)));
    }

    private static String setting(Path file, String name) throws IOException {
        return Files.readAllLines(file).stream()
                .filter(line -> line.startsWith(name + "="))
                .map(line -> line.substring(name.length() + 1))
                .findFirst()
                .orElseThrow(() -> new CommandFailedException(
                        file + " lacks " + name + "; `steppe cluster refresh` writes it again"));
    }
}
