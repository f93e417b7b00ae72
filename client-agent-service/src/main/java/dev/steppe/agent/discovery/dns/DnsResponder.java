package dev.steppe.agent.discovery.dns;

import dev.steppe.agent.discovery.dns.CatalogZones.Found;
import dev.steppe.agent.discovery.dns.CatalogZones.Item;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.xbill.DNS.CNAMERecord;
import org.xbill.DNS.DClass;
import org.xbill.DNS.Flags;
import org.xbill.DNS.Header;
import org.xbill.DNS.Message;
import org.xbill.DNS.Name;
import org.xbill.DNS.OPTRecord;
import org.xbill.DNS.Opcode;
import org.xbill.DNS.Rcode;
import org.xbill.DNS.Record;
import org.xbill.DNS.Section;
import org.xbill.DNS.Type;

/** Turns the bytes of a query into those of its reply. Only a recursive one passes on names that are not the catalogue's. */
final class DnsResponder {
    private static final int PLAIN_UDP_BYTES = 512;
    private static final int MAX_UDP_BYTES = 65_000;
    private static final int MAX_TCP_BYTES = 65_535;
    private static final int MAX_ALIASES = 3;

    /** A record's name as a pointer, its type, class, TTL and length. */
    private static final int RECORD_HEAD_BYTES = 12;

    private final CatalogZones zones;
    private final DnsForwarder forwarder;
    private final boolean recursive;
    private final boolean besideConsul;

    /** A reply, which {@code waits} if making it takes another server. */
    record Reply(boolean waits, Supplier<byte[]> bytes) {
        static Reply of(Message message) {
            return new Reply(false, message::toWire);
        }
    }

    /** @param besideConsul whether a real Consul, behind the host's resolver, may know a name that the catalogue lacks */
    DnsResponder(CatalogZones zones, DnsForwarder forwarder, boolean recursive, boolean besideConsul) {
        this.besideConsul = besideConsul;
        this.zones = zones;
        this.forwarder = forwarder;
        this.recursive = recursive;
    }

    /** Null for what is no query at all, which must get no reply. */
    @Nullable
    Reply respond(byte[] bytes, boolean tcp) {
        if (bytes.length < Header.LENGTH || bytes[2] < 0) {
            return null;
        }
        Message query;
        try {
            query = new Message(bytes);
        } catch (IOException | IllegalArgumentException _) {
            return Reply.of(reply(new Message(ByteBuffer.wrap(bytes).getChar()), Rcode.FORMERR));
        }
        if (query.getHeader().getOpcode() != Opcode.QUERY) {
            return Reply.of(reply(query, Rcode.NOTIMP));
        }
        if (query.getSection(Section.QUESTION).size() != 1) {
            return Reply.of(reply(query, Rcode.FORMERR));
        }
        Record question = query.getQuestion();
        if (question.getType() == Type.AXFR || question.getType() == Type.IXFR) {
            return Reply.of(reply(query, Rcode.REFUSED));
        }
        Name zone = CatalogZones.zoneOf(question.getName());
        if (zone == null) {
            Supplier<byte[]> failure = () -> reply(query, Rcode.SERVFAIL).toWire();
            return recursive
                    ? new Reply(true, () -> forwarder.forward(bytes, tcp).orElseGet(failure))
                    : new Reply(false, failure);
        }
        if (question.getDClass() != DClass.IN && question.getDClass() != DClass.ANY) {
            return Reply.of(reply(query, Rcode.REFUSED));
        }
        return answer(query, zone, tcp);
    }

    private Reply answer(Message query, Name zone, boolean tcp) {
        int type = query.getQuestion().getType();
        Found found = zones.find(query.getQuestion().getName(), zone, type);
        Message reply = reply(query, found.rcode());
        if (besideConsul && found.rcode() != Rcode.NOERROR && zone.equals(CatalogZones.CONSUL)) {
            return new Reply(true, () -> forwarder.forward(query.toWire(), tcp).orElseGet(reply::toWire));
        }
        if (found.rcode() == Rcode.SERVFAIL) {
            return Reply.of(reply);
        }
        reply.getHeader().setFlag(Flags.AA);
        int limit = tcp
                ? MAX_TCP_BYTES
                : query.getOPT() == null
                        ? PLAIN_UDP_BYTES
                        : Math.clamp(query.getOPT().getPayloadSize(), PLAIN_UDP_BYTES, MAX_UDP_BYTES);
        fill(reply, found.items().iterator(), limit, tcp);
        List<Record> answers = reply.getSection(Section.ANSWER);
        if (answers.isEmpty()) {
            reply.addRecord(CatalogZones.startOfAuthority(zone), Section.AUTHORITY);
        } else if (answers.getFirst() instanceof CNAMERecord alias && type != Type.CNAME) {
            // A stub resolver does not follow an alias itself.
            return new Reply(true, () -> {
                follow(alias.getTarget(), type, MAX_ALIASES).forEach(record -> reply.addRecord(record, Section.ANSWER));
                return reply.toWire(limit);
            });
        }
        return Reply.of(reply);
    }

    /** The library would drop a whole set that does not fit, and clients that cannot ask again over TCP need a part of it. */
    private static void fill(Message reply, Iterator<Item> items, int limit, boolean tcp) {
        int size = Header.LENGTH + reply.getQuestion().getName().length() + 2 * RECORD_HEAD_BYTES;
        Set<Name> described = new HashSet<>();
        while (items.hasNext()) {
            Item item = items.next();
            Record additional =
                    item.additional() != null && described.add(item.additional().getName()) ? item.additional() : null;
            size += RECORD_HEAD_BYTES + item.record().rdataToWireCanonical().length;
            size += additional == null ? 0 : additional.toWireCanonical().length;
            if (size > limit && reply.getHeader().getCount(Section.ANSWER) > 0) {
                if (!tcp) {
                    reply.getHeader().setFlag(Flags.TC);
                }
                return;
            }
            reply.addRecord(item.record(), Section.ANSWER);
            if (additional != null && size <= limit) {
                reply.addRecord(additional, Section.ADDITIONAL);
            }
        }
    }

    private List<Record> follow(Name target, int type, int aliasesLeft) {
        Name zone = CatalogZones.zoneOf(target);
        if (zone == null) {
            return forwarder.lookUp(target, type);
        }
        List<Record> records = zones.find(target, zone, type)
                .items()
                .map(Item::record)
                .collect(Collectors.toCollection(ArrayList::new));
        if (aliasesLeft > 0 && !records.isEmpty() && records.getFirst() instanceof CNAMERecord alias) {
            records.addAll(follow(alias.getTarget(), type, aliasesLeft - 1));
        }
        return records;
    }

    private Message reply(Message query, int rcode) {
        Message reply = new Message(query.getHeader().getID());
        Header header = reply.getHeader();
        header.setFlag(Flags.QR);
        header.setOpcode(query.getHeader().getOpcode());
        header.setRcode(rcode);
        if (query.getHeader().getFlag(Flags.RD)) {
            header.setFlag(Flags.RD);
        }
        if (recursive) {
            header.setFlag(Flags.RA);
        }
        if (query.getQuestion() != null) {
            reply.addRecord(query.getQuestion(), Section.QUESTION);
        }
        if (query.getOPT() != null) {
            reply.addRecord(new OPTRecord(DnsListener.MAX_QUERY_BYTES, 0, 0), Section.ADDITIONAL);
        }
        return reply;
    }
}
