package dev.steppe.agent.discovery.dns;

import dev.steppe.agent.discovery.catalog.LocalCatalog;
import dev.steppe.agent.discovery.catalog.LocalMesh;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.AAAARecord;
import org.xbill.DNS.ARecord;
import org.xbill.DNS.CNAMERecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Name;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.SOARecord;
import org.xbill.DNS.SRVRecord;
import org.xbill.DNS.TextParseException;
import org.xbill.DNS.Type;

/** Turns the names under {@code consul} and {@code steppe.internal} into records, from the agent's copy of the catalogue. */
final class CatalogZones {
    static final Name CONSUL = Name.fromConstantString("consul.");
    private static final Name STEPPE = Name.fromConstantString("steppe.internal.");
    private static final Set<String> KINDS = Set.of("service", "node", "addr", "query", "connect", "virtual");
    private static final Pattern HEX_ADDRESS = Pattern.compile("[0-9a-f]{8}|[0-9a-f]{32}");
    private static final Pattern HOST_NAME = Pattern.compile("(?=.{1,128}$)[\\w-]{1,63}(\\.[\\w-]{1,63})*");
    private static final Pattern LABEL = Pattern.compile("[\\w-]{1,63}");

    private final LocalCatalog catalog;
    private final LocalMesh mesh;
    private final @Nullable String consulHost;

    /** One record of an answer, and the address of its target if it has one. */
    record Item(Record record, @Nullable Record additional) {}

    /** The items are made as they are read, so those that do not fit in a reply cost nothing. */
    record Found(int rcode, Stream<Item> items) {
        static Found failure(int rcode) {
            return new Found(rcode, Stream.empty());
        }

        static Found of(Stream<? extends Record> records) {
            return new Found(Rcode.NOERROR, records.map(record -> new Item(record, null)));
        }
    }

    /** @param consulHost where callers reach this agent's Consul port; null to leave that name to a real Consul */
    CatalogZones(LocalCatalog catalog, LocalMesh mesh, @Nullable String consulHost) {
        this.consulHost = consulHost;
        this.mesh = mesh;
        this.catalog = catalog;
    }

    /** Null for a name that is in neither zone. */
    static @Nullable Name zoneOf(Name name) {
        return name.subdomain(CONSUL) ? CONSUL : name.subdomain(STEPPE) ? STEPPE : null;
    }

    /** Its minimum is 0, so that no resolver remembers that a name was missing. */
    static Record startOfAuthority(Name zone) {
        return new SOARecord(zone, DClass.IN, 0, name("ns", zone), name("hostmaster", zone), 1, 3_600, 600, 86_400, 0);
    }

    Found find(Name name, Name zone, int type) {
        List<String> labels = new ArrayList<>();
        for (int position = 0; position < name.labels() - zone.labels(); position++) {
            byte[] label = name.getLabel(position);
            labels.add(new String(label, 1, label.length - 1, StandardCharsets.UTF_8).toLowerCase(Locale.ROOT));
        }
        if (labels.isEmpty()) {
            return Found.of(type == Type.SOA ? Stream.of(startOfAuthority(zone)) : Stream.empty());
        }
        if (!catalog.isLoaded()) {
            return Found.failure(Rcode.SERVFAIL); // A client tries again after this, and not after NXDOMAIN.
        }
        return zone.equals(CONSUL) ? inConsul(name, type, labels) : inSteppe(name, type, labels);
    }

    /** The labels are a subject, its kind and maybe a datacenter. RFC 2782's form may leave out the kind. */
    private Found inConsul(Name name, int type, List<String> given) {
        List<String> labels = new ArrayList<>(given);
        if (isRfc2782(labels)
                && (labels.size() == 2 || (labels.size() == 3 && !labels.get(2).equals("service")))) {
            labels.add(2, "service");
        }
        String datacenter = KINDS.contains(labels.getLast()) ? "" : labels.removeLast();
        if (labels.size() < 2 || !KINDS.contains(labels.getLast())) {
            return Found.failure(Rcode.NXDOMAIN);
        }
        if (!datacenter.isEmpty() && !catalog.hasDatacenter(datacenter)) {
            return Found.failure(Rcode.SERVFAIL);
        }
        Predicate<String> here = found -> datacenter.isEmpty() || found.equalsIgnoreCase(datacenter);
        return switch (labels.removeLast()) {
            case "service" ->
                consulHost != null && labels.equals(List.of("consul"))
                        ? addresses(name, type, List.of(consulHost))
                        : service(name, type, labels, CONSUL, it -> it.isInConsul() && here.test(it.datacenter()));
            case "node" ->
                catalog.nodeNamed(String.join(".", labels))
                        .filter(node -> here.test(node.datacenter()))
                        .map(node -> addresses(name, type, List.of(node.address())))
                        .orElseGet(() -> Found.failure(Rcode.NXDOMAIN));
            case "virtual" ->
                mesh.view()
                        .map(view -> view.services().get(String.join(".", labels)))
                        .map(service -> addresses(name, type, List.of(service.virtualAddress())))
                        .orElseGet(() -> Found.failure(Rcode.NXDOMAIN));
            case "addr" -> encodedAddress(name, type, labels);
            default -> Found.failure(Rcode.NXDOMAIN);
        };
    }

    /** The labels are a service and its namespace. */
    private Found inSteppe(Name name, int type, List<String> labels) {
        String namespace = labels.getLast();
        List<String> subject = labels.subList(0, labels.size() - 1);
        if (subject.isEmpty()) {
            return Found.of(Stream.empty()); // NXDOMAIN would tell a resolver that there is nothing below either.
        }
        Found found = service(name, type, subject, STEPPE, it -> it.namespace().equalsIgnoreCase(namespace));
        return found.rcode() == Rcode.NXDOMAIN && namespace.equals("addr")
                ? encodedAddress(name, type, subject)
                : found;
    }

    private Found service(Name name, int type, List<String> subject, Name zone, Predicate<ServiceInstance> belongs) {
        boolean rfc2782 = subject.size() == 2 && isRfc2782(subject);
        String service = rfc2782 ? subject.getFirst().substring(1) : subject.getLast();
        String tag = !rfc2782
                ? String.join(".", subject.subList(0, subject.size() - 1))
                : subject.getLast().equals("_tcp") ? "" : subject.getLast().substring(1);
        List<ServiceInstance> healthy = new ArrayList<>();
        for (ServiceInstance instance : catalog.instances(service)) {
            if (belongs.test(instance) && (tag.isEmpty() || instance.hasTag(tag)) && catalog.takesTraffic(instance)) {
                healthy.add(instance);
            }
        }
        if (healthy.isEmpty()) {
            return Found.failure(Rcode.NXDOMAIN);
        }
        Collections.shuffle(healthy, ThreadLocalRandom.current());
        if (type != Type.SRV) {
            return addresses(
                    name, type, healthy.stream().map(ServiceInstance::address).toList());
        }
        Set<Map.Entry<String, Integer>> seen = new HashSet<>();
        return new Found(
                Rcode.NOERROR,
                healthy.stream()
                        .filter(instance -> seen.add(Map.entry(instance.address(), instance.port())))
                        .map(instance -> server(name, instance, zone))
                        .filter(Objects::nonNull));
    }

    /** A name has either addresses or one alias, so the first of the shuffled hosts decides which it is this time. */
    private static Found addresses(Name name, int type, List<String> hosts) {
        Name alias = literal(hosts.getFirst()) == null ? hostName(hosts.getFirst()) : null;
        if (alias != null) {
            boolean wanted = type == Type.A || type == Type.AAAA || type == Type.ANY || type == Type.CNAME;
            return Found.of(wanted ? Stream.of(new CNAMERecord(name, DClass.IN, 0, alias)) : Stream.empty());
        }
        return Found.of(hosts.stream()
                .distinct()
                .map(CatalogZones::literal)
                .filter(Objects::nonNull)
                .map(address -> addressRecord(name, address))
                .filter(record -> type == Type.ANY || type == record.getType()));
    }

    private static Found encodedAddress(Name name, int type, List<String> labels) {
        if (labels.size() != 1 || !HEX_ADDRESS.matcher(labels.getFirst()).matches()) {
            return Found.failure(Rcode.NXDOMAIN);
        }
        try {
            InetAddress address = InetAddress.getByAddress(HexFormat.of().parseHex(labels.getFirst()));
            return addresses(name, type, List.of(address.getHostAddress()));
        } catch (UnknownHostException e) {
            throw new IllegalStateException("4 or 16 bytes are an address", e);
        }
    }

    private static @Nullable Item server(Name name, ServiceInstance instance, Name zone) {
        ServiceInstance.External external = instance.external();
        int weight = external == null
                ? 1
                : instance.health() == ServiceHealth.WARNING ? external.warningWeight() : external.passingWeight();
        InetAddress address = literal(instance.address());
        Name target = address == null ? hostName(instance.address()) : target(instance, address, zone);
        return target == null
                ? null
                : new Item(
                        new SRVRecord(name, DClass.IN, 0, 1, weight, instance.port(), target),
                        address == null ? null : addressRecord(target, address));
    }

    private static Name target(ServiceInstance instance, InetAddress address, Name zone) {
        boolean inConsul = zone.equals(CONSUL);
        boolean byNode = inConsul
                && instance.external() != null
                && instance.external().usesNodeAddress()
                && HOST_NAME.matcher(instance.nodeName()).matches();
        String host = byNode ? instance.nodeName() + ".node" : HexFormat.of().formatHex(address.getAddress()) + ".addr";
        return name(
                inConsul && LABEL.matcher(instance.datacenter()).matches() ? host + "." + instance.datacenter() : host,
                zone);
    }

    private static Record addressRecord(Name name, InetAddress address) {
        return address instanceof Inet4Address
                ? new ARecord(name, DClass.IN, 0, address)
                : new AAAARecord(name, DClass.IN, 0, address);
    }

    private static boolean isRfc2782(List<String> labels) {
        return labels.size() >= 2
                && labels.get(0).startsWith("_")
                && labels.get(1).startsWith("_");
    }

    private static @Nullable InetAddress literal(String host) {
        try {
            return InetAddress.ofLiteral(host);
        } catch (IllegalArgumentException _) {
            return null;
        }
    }

    /** Null if a job gave an address that is no name either. */
    private static @Nullable Name hostName(String host) {
        try {
            return Name.fromString(host, Name.root);
        } catch (TextParseException _) {
            return null;
        }
    }

    private static Name name(String labels, Name zone) {
        return Name.fromConstantString(labels + "." + zone);
    }
}
