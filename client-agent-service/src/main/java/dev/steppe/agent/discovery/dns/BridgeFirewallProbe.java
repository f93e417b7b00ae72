package dev.steppe.agent.discovery.dns;

import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketTimeoutException;

/**
 * Learns whether a firewall keeps a bridge's containers from a port of this machine. Firewalls are of too many kinds to read,
 * so it sends datagrams there from a network namespace on that bridge, which ends with its process.
 */
final class BridgeFirewallProbe {
    /** It never answers or asks ARP, since its address may be a container's. The high MAC cannot become the bridge's. */
    private static final String SCRIPT = """
            PATH=$PATH:/usr/sbin:/sbin
            agent=$1 bridge=$2 mtu=$3 from=$4 to=$5 port=$6 peer=steppe$$
            ip link add probe mtu $mtu type veth peer name $peer mtu $mtu address fe:ff:ff:ff:ff:ff netns $agent
            nsenter -t $agent -n ip link set $peer master "$bridge" up
            ip link set probe arp off up
            ip address add $from peer $to dev probe
            ip neighbour replace $to lladdr ff:ff:ff:ff:ff:ff dev probe
            exec perl -MSocket -e 'socket(S, PF_INET, SOCK_DGRAM, 0);
              for (1..40) { send(S, "?", 0, pack_sockaddr_in($ARGV[1], inet_aton($ARGV[0]))); select(undef, undef, undef, 0.05) }' $to $port
            """;

    private BridgeFirewallProbe() {}

    /** False too if it cannot tell, as without root or the {@code ip} program. */
    static boolean isBlocked(InetSocketAddress target, NetworkInterface bridge) throws IOException {
        byte[] neighbour = target.getAddress().getAddress();
        neighbour[3] ^= 3; // the other usable address even of a /30
        try (DatagramSocket socket = new DatagramSocket(null)) {
            socket.setReuseAddress(true); // an earlier agent's keeper may be there
            socket.bind(target);
            socket.setSoTimeout(50);
            Process sender;
            try {
                sender = new ProcessBuilder(
                                "unshare",
                                "--net",
                                "sh",
                                "-ec",
                                SCRIPT,
                                "probe",
                                "" + ProcessHandle.current().pid(),
                                bridge.getName(),
                                "" + bridge.getMTU(),
                                InetAddress.getByAddress(neighbour).getHostAddress(),
                                target.getAddress().getHostAddress(),
                                "" + target.getPort())
                        .redirectError(ProcessBuilder.Redirect.DISCARD)
                        .start();
            } catch (IOException _) {
                return false;
            }
            try {
                while (true) {
                    boolean ended = !sender.isAlive();
                    try {
                        socket.receive(new DatagramPacket(new byte[1], 1));
                        return false;
                    } catch (SocketTimeoutException _) {
                        if (ended) {
                            return sender.exitValue() == 0;
                        }
                    }
                }
            } finally {
                sender.destroyForcibly();
            }
        }
    }
}
