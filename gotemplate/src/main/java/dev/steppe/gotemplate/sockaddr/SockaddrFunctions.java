package dev.steppe.gotemplate.sockaddr;

import dev.steppe.gotemplate.FunctionArguments;
import dev.steppe.gotemplate.FunctionRegistry;
import dev.steppe.gotemplate.GoRegexes;
import dev.steppe.gotemplate.GoTemplate;
import dev.steppe.gotemplate.TemplateException;
import dev.steppe.gotemplate.TextFunctions;
import java.math.BigInteger;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** {@code sockaddr}, whose argument is one action of a template with functions of its own. */
public final class SockaddrFunctions {
    private static final String BEST_FIRST = "default,type,size";

    private SockaddrFunctions() {}

    public static void addTo(FunctionRegistry functions, Supplier<List<NodeAddress>> addresses) {
        functions.add("sockaddr", 1, args -> {
            args.budget().chargeShare(2_000);
            List<NodeAddress> all = addresses.get();
            FunctionRegistry own = FunctionRegistry.builtin(args.host());
            addSources(own, all);
            addFilters(own);
            try {
                return args.renderNested(GoTemplate.parse("{{ " + args.text(0) + " }}", "{{", "}}", own), all);
            } catch (TemplateException e) {
                throw args.error(e.reason());
            }
        });
    }

    private static void addSources(FunctionRegistry functions, List<NodeAddress> all) {
        List<NodeAddress> usable = all.stream()
                .filter(address -> address.hasFlag("forwardable") && address.hasFlag("up"))
                .sorted(order(BEST_FIRST))
                .toList();
        functions.add("GetAllInterfaces", 0, _ -> all);
        functions.add(
                "GetDefaultInterfaces",
                0,
                _ -> all.stream().filter(NodeAddress::isDefault).toList());
        for (String kind : List.of("Private", "Public")) {
            List<NodeAddress> found = usable.stream()
                    .filter(address -> address.isInRfc("6890") == kind.equals("Private"))
                    .toList();
            functions.add("Get" + kind + "Interfaces", 0, _ -> found);
            functions.add("Get" + kind + "IP", 0, _ -> join(found.stream().limit(1), "address", " "));
            functions.add("Get" + kind + "IPs", 0, _ -> join(found.stream(), "address", " "));
        }
        functions.add(
                "GetInterfaceIP",
                1,
                args -> join(
                        named(args, all)
                                .filter(address -> address.hasFlag("forwardable"))
                                .limit(1),
                        "address",
                        " "));
        functions.add("GetInterfaceIPs", 1, args -> join(named(args, all), "address", " "));
    }

    private static void addFilters(FunctionRegistry functions) {
        functions.add(
                "include", 3, args -> addresses(args).filter(selector(args)).toList());
        functions.add(
                "exclude",
                3,
                args -> addresses(args).filter(selector(args).negate()).toList());
        functions.add(
                "sort", 2, args -> addresses(args).sorted(order(args.text(0))).toList());
        functions.add("unique", 2, args -> {
            Set<String> seen = new HashSet<>();
            return addresses(args)
                    .filter(address -> seen.add(address.attribute(args.text(0))))
                    .toList();
        });
        functions.add(
                "limit",
                2,
                args -> addresses(args).limit(Long.parseLong(args.printed(0))).toList());
        functions.add("offset", 2, args -> {
            long offset = Long.parseLong(args.printed(0));
            return addresses(args)
                    .skip(offset < 0 ? args.list(1).size() + offset : offset)
                    .toList();
        });
        functions.add(
                "math",
                3,
                args -> addresses(args)
                        .map(address -> address.with(calculate(args, address.network())))
                        .toList());
        functions.add("attr", 2, args -> join(addresses(args).limit(1), args.text(0), ""));
        functions.alias("Attr", "attr");
        functions.add("join", 3, args -> join(addresses(args), args.text(0), args.text(1)));
    }

    /** The last argument, which is a list of addresses or one of them. */
    private static Stream<NodeAddress> addresses(FunctionArguments args) {
        int last = args.size() - 1;
        List<?> items = args.get(last) instanceof NodeAddress one ? List.of(one) : args.list(last);
        args.budget()
                .chargeForItems(items.size()
                        * (20L
                                + args.printed(0).length()
                                + (last > 1 ? args.text(1).length() : 0)));
        return items.stream().map(NodeAddress.class::cast);
    }

    private static Stream<NodeAddress> named(FunctionArguments args, List<NodeAddress> all) {
        return all.stream()
                .filter(address ->
                        GoRegexes.matcher(args, args.text(0), address.name()).find())
                .sorted(order("type,size"));
    }

    private static String join(Stream<NodeAddress> addresses, String attribute, String separator) {
        return TextFunctions.join(
                separator,
                addresses.map(address -> address.attribute(attribute)).toList());
    }

    private static Predicate<NodeAddress> selector(FunctionArguments args) {
        List<String> wanted = TextFunctions.split(args, "|", args.text(1).toLowerCase(Locale.ROOT));
        return switch (args.text(0).toLowerCase(Locale.ROOT)) {
            case "name" ->
                address -> GoRegexes.matcher(args, args.text(1), address.name()).find();
            case "address" ->
                address -> GoRegexes.matcher(args, args.text(1), address.attribute("string"))
                        .find();
            case "flag", "flags" -> address -> wanted.stream().allMatch(address::hasFlag);
            case "rfc", "rfcs" -> address -> wanted.stream().anyMatch(address::isInRfc);
            case "network" ->
                address ->
                        wanted.stream().anyMatch(block -> IpNetwork.parse(block).contains(address.network()));
            case "size" -> address -> wanted.contains(address.attribute("mask_bits"));
            case "port" -> address -> wanted.contains(address.attribute("port"));
            case "type" ->
                address -> wanted.contains("ip")
                        || wanted.contains(address.attribute("type").toLowerCase(Locale.ROOT));
            default -> throw args.error("a selector is address, flags, name, network, port, rfc, size or type");
        };
    }

    private static Comparator<NodeAddress> order(String criteria) {
        return Stream.of(criteria.toLowerCase(Locale.ROOT).split(",", -1))
                .map(String::strip)
                .distinct()
                .map(criterion -> criterion.startsWith("-")
                        ? ascending(criterion.substring(1)).reversed()
                        : ascending(criterion.replaceFirst("^\\+", "")))
                .reduce(Comparator::thenComparing)
                .orElseThrow();
    }

    private static Comparator<NodeAddress> ascending(String criterion) {
        return switch (criterion) {
            case "address" -> Comparator.comparing(address -> address.network().address());
            case "default" -> Comparator.comparing(address -> !address.isDefault());
            case "private" -> Comparator.comparing(address -> !address.isInRfc("6890"));
            case "size" -> Comparator.comparingInt(address -> address.network().prefix());
            case "name", "port", "type" -> Comparator.comparing(address -> address.attribute(criterion));
            default ->
                throw new TemplateException(
                        "addresses are sorted by address, default, name, port, private, size or type");
        };
    }

    private static IpNetwork calculate(FunctionArguments args, IpNetwork network) {
        BigInteger value = BigInteger.valueOf(Long.parseLong(args.text(1)));
        return switch (args.text(0)) {
            case "address" -> network.withAddress(network.address().add(value));
            case "network" -> network.withAddress(network.first().add(value.mod(network.size())));
            case "mask" -> {
                int length = Math.clamp(value.longValue(), 0, network.bits());
                yield network.withAddress(network.withPrefix(length).first())
                        .withPrefix(Math.min(length, network.prefix()));
            }
            default -> throw args.error("it works on address, network or mask");
        };
    }
}
