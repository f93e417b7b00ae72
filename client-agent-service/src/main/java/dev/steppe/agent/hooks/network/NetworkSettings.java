package dev.steppe.agent.hooks.network;

import dev.steppe.kit.settings.Flag;
import dev.steppe.kit.settings.StartupException;
import java.math.BigInteger;
import java.net.InetAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;

@ConfigurationProperties("steppe")
public record NetworkSettings(
        @Flag("The directories that hold CNI plug-ins.")
        @DefaultValue({"/opt/cni/bin", "/usr/lib/cni", "/usr/libexec/cni"})
        List<String> cniPath,

        @Flag("The directory of the CNI configurations that jobs may name as cni/NAME.")
        @DefaultValue("/opt/cni/config")
        Path cniConfigDir,

        @Flag("The Linux bridge of groups in bridge mode.") @DefaultValue("nomad")
        String bridgeName,

        @Flag("The IPv4 addresses on that bridge.") @DefaultValue("172.26.64.0/20")
        String bridgeSubnet,

        @Flag("The IPv6 addresses on that bridge, if it is to have any.") @DefaultValue("")
        String bridgeSubnetIpv6) {

    public NetworkSettings {
        cniPath = cniPath.stream()
                .flatMap(entry -> Stream.of(entry.split(":")))
                .filter(entry -> !entry.isEmpty())
                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                .toList();
        if (!bridgeName.matches("[a-zA-Z0-9][\\w.-]{0,14}")) {
            throw new StartupException("--bridge-name must be an interface's name, of at most 15 letters and digits");
        }
        if (!isSubnet(bridgeSubnet, 4)) {
            throw new StartupException(
                    "--bridge-subnet must be an IPv4 network of /30 or more, such as 172.26.64.0/20");
        }
        if (!bridgeSubnetIpv6.isEmpty() && !isSubnet(bridgeSubnetIpv6, 16)) {
            throw new StartupException("--bridge-subnet-ipv6 must be an IPv6 network, such as fd00:a110:c8::/64");
        }
    }

    private static boolean isSubnet(String cidr, int bytes) {
        String[] parts = cidr.split("/", 2);
        try {
            byte[] address = InetAddress.ofLiteral(parts[0]).getAddress();
            int hostBits = parts.length == 2 ? bytes * Byte.SIZE - Integer.parseInt(parts[1]) : 0;
            return address.length == bytes && hostBits >= 2 && new BigInteger(1, address).getLowestSetBit() >= hostBits;
        } catch (IllegalArgumentException _) {
            return false;
        }
    }
}
