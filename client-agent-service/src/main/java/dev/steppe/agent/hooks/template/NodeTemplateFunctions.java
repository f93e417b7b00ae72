package dev.steppe.agent.hooks.template;

import static java.util.Objects.requireNonNullElse;

import dev.steppe.driver.TaskEnvironment;
import dev.steppe.gotemplate.BoundedStringBuilder;
import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.gotemplate.sockaddr.IpNetwork;
import dev.steppe.gotemplate.sockaddr.NodeAddress;
import dev.steppe.gotemplate.sockaddr.SockaddrFunctions;
import dev.steppe.model.Problems;
import java.io.IOException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The template functions that read the task's environment and the node's network. None sees the agent's own variables. */
final class NodeTemplateFunctions {
    private static final Pattern SHELL_VARIABLE = Pattern.compile("\\$(?:\\{([^${}]*+)}|(\\w++))");
    private static final Path ROUTES = Path.of("/proc/net/route");

    private NodeTemplateFunctions() {}

    static void addTo(FunctionRegistry functions, TaskEnvironment environment) {
        functions.add("env", 1, args -> environment.lookUp(args.text(0)).orElse(""));
        functions.add(
                "envOrDefault", 2, args -> environment.lookUp(args.text(0)).orElse(args.text(1)));
        functions.add(
                "mustEnv",
                1,
                args -> environment
                        .lookUp(args.text(0))
                        .filter(value -> !value.isEmpty())
                        .orElseThrow(() -> args.error(Problems.quote(args.text(0)) + " is not set")));
        functions.alias("sprig_env", "env");
        functions.add("sprig_expandenv", 1, args -> expand(args.text(0), environment));
        functions.add("sprig_getHostByName", 1, NodeTemplateFunctions::resolve);
        SockaddrFunctions.addTo(functions, NodeTemplateFunctions::addresses);
    }

    private static String expand(String text, TaskEnvironment environment) {
        BoundedStringBuilder out = new BoundedStringBuilder();
        Matcher variable = SHELL_VARIABLE.matcher(text);
        int at = 0;
        for (; variable.find(); at = variable.end()) {
            out.add(text.substring(at, variable.start()));
            out.add(environment
                    .lookUp(requireNonNullElse(variable.group(1), variable.group(2)))
                    .orElse(""));
        }
        out.add(text.substring(at));
        return out.toString();
    }

    private static String resolve(FunctionArguments args) {
        args.budget().chargeShare(100);
        try {
            return InetAddress.getByName(args.text(0)).getHostAddress();
        } catch (UnknownHostException _) {
            throw args.error("the node cannot resolve that name");
        }
    }

    private static List<NodeAddress> addresses() {
        try {
            String defaultInterface = defaultInterface();
            List<NodeAddress> addresses = new ArrayList<>();
            for (NetworkInterface each : NetworkInterface.networkInterfaces()
                    .sorted(Comparator.comparingInt(NetworkInterface::getIndex))
                    .toList()) {
                List<String> flags = flags(each);
                each.getInterfaceAddresses().stream()
                        .map(address -> IpNetwork.of(address.getAddress(), address.getNetworkPrefixLength()))
                        .sorted(Comparator.comparingInt(IpNetwork::bits))
                        .forEach(network -> addresses.add(new NodeAddress(
                                each.getName(), flags, each.getName().equals(defaultInterface), network)));
            }
            return addresses;
        } catch (IOException e) {
            throw new TemplateException("cannot list the node's addresses: " + e.getMessage());
        }
    }

    private static List<String> flags(NetworkInterface each) throws IOException {
        return Stream.of(
                        each.isUp() ? "up" : "",
                        each.isLoopback() ? "loopback" : each.isPointToPoint() ? "point-to-point" : "broadcast",
                        each.supportsMulticast() ? "multicast" : "")
                .filter(flag -> !flag.isEmpty())
                .toList();
    }

    /** Only Linux tells. Each line has an interface and then a destination. */
    private static String defaultInterface() throws IOException {
        return (Files.exists(ROUTES) ? Files.readAllLines(ROUTES) : List.<String>of())
                .stream()
                        .map(line -> line.split("\\s+", 3))
                        .filter(fields -> fields.length == 3 && fields[1].equals("00000000"))
                        .map(fields -> fields[0])
                        .findFirst()
                        .orElse("");
    }
}
