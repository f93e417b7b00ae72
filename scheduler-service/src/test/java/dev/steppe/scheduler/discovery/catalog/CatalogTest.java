package dev.steppe.scheduler.discovery.catalog;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.allocation.AllocationReport;
import dev.steppe.model.allocation.ClientStatus;
import dev.steppe.model.catalog.CheckStatus;
import dev.steppe.model.catalog.ServiceHealth;
import dev.steppe.model.catalog.ServiceInstance;
import dev.steppe.model.catalog.ServiceSummary;
import dev.steppe.model.job.Service;
import dev.steppe.model.protocol.Advertisements;
import dev.steppe.scheduler.store.schema.allocation.Allocation;
import dev.steppe.scheduler.testing.InMemoryStateWriter;
import dev.steppe.scheduler.testing.SampleData;
import dev.steppe.scheduler.workload.job.RegisterJobCommand;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CatalogTest {
    private final InMemoryStateWriter writer = new InMemoryStateWriter();
    private Allocation allocation;

    @BeforeEach
    void place() {
        writer.run(RegisterJobCommand.of(SampleData.job("shop", 1)));
        String node = writer.run(tx -> tx.put(SampleData.node("n"))).id();
        allocation = writer.run(tx -> tx.put(SampleData.allocation(tx, "shop", 0, node)));
    }

    private void offer(String nodeId, String task, ServiceHealth health, String... names) {
        List<Advertisements.Entry> entries = Stream.of(names)
                .map(name -> new Advertisements.Entry(
                        name, "http", "127.0.0.1", 80, List.of(), Map.of(), health, null, List.of()))
                .toList();
        writer.run(new SyncNodeServicesCommand(
                nodeId, new Advertisements(List.of(new Advertisements.Offer(allocation.id(), task, entries)))));
    }

    private void offer(String task, String... names) {
        offer(allocation.nodeId(), task, ServiceHealth.PASSING, names);
    }

    private List<String> names() {
        return writer.state().catalog().services("default").stream()
                .map(ServiceSummary::serviceName)
                .toList();
    }

    @Test
    void anOfferReplacesOnlyWhatTheSameOwnerOffered() {
        offer("", "a");
        offer("main", "b", "c");
        offer("main", "c");
        assertThat(names()).containsExactly("a", "c");
    }

    @Test
    void sayingTheSameAgainOrNotYetKnowingTheHealthWritesNothing() {
        offer("", "a");
        long index = writer.state().index();
        offer("", "a");
        offer(allocation.nodeId(), "", ServiceHealth.PENDING, "a");
        assertThat(writer.state().index()).isEqualTo(index);
    }

    private ServiceInstance offerChecked(Service.Provider provider, ServiceHealth health) {
        List<CheckStatus> checks = List.of(new CheckStatus("1", "up", "tcp", health, "", "" + health));
        Advertisements.Entry entry =
                new Advertisements.Entry("a", "http", "127.0.0.1", 80, List.of(), Map.of(), health, provider, checks);
        writer.run(new SyncNodeServicesCommand(
                allocation.nodeId(),
                new Advertisements(List.of(new Advertisements.Offer(allocation.id(), "", List.of(entry))))));
        return writer.state().catalog().ofAllocation(allocation.id()).iterator().next();
    }

    @Test
    void aConsulServiceIsOfferedOnlyWhileItPassesAndThroughItsAgentsRestart() {
        assertThat(offerChecked(Service.Provider.CONSUL, ServiceHealth.PENDING).isOffered())
                .isFalse();
        ServiceInstance passing = offerChecked(Service.Provider.CONSUL, ServiceHealth.PASSING);
        assertThat(passing.isOffered()).isTrue();
        assertThat(offerChecked(Service.Provider.CONSUL, ServiceHealth.PENDING)).isEqualTo(passing);
        assertThat(offerChecked(Service.Provider.CONSUL, ServiceHealth.CRITICAL).isOffered())
                .isFalse();
        assertThat(offerChecked(Service.Provider.NOMAD, ServiceHealth.CRITICAL).isOffered())
                .isTrue();
    }

    @Test
    void aNodeCannotSpeakForAnotherNodesAllocation() {
        offer(writer.run(tx -> tx.put(SampleData.node("other"))).id(), "", ServiceHealth.PASSING, "a");
        assertThat(names()).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"COMPLETE,0", "FAILED,0", "LOST,0", "UNKNOWN,1"})
    void instancesLeaveWithTheirAllocationAndReturnOnlyIfItMayStillRun(ClientStatus status, int afterwards) {
        offer("", "a");
        writer.change(tx -> tx.put(allocation.withReport(AllocationReport.NONE.withStatus(status))));
        assertThat(names()).isEmpty();
        offer("", "a");
        assertThat(names()).hasSize(afterwards);
    }

    @Test
    void aKeyKeepsItsChoiceWhenOtherInstancesGo() {
        offer("", "a", "b", "c", "d", "e", "f", "g", "h");
        List<ServiceInstance> all = List.copyOf(writer.state().catalog().ofAllocation(allocation.id()));
        Set<ServiceInstance> everChosen = new HashSet<>();
        for (int key = 0; key < 200; key++) {
            List<ServiceInstance> chosen = ServiceInstance.choose(all, 2, "k" + key);
            List<ServiceInstance> fewer = all.stream()
                    .filter(it -> chosen.contains(it) || all.indexOf(it) % 2 == 0)
                    .toList();
            assertThat(ServiceInstance.choose(fewer, 2, "k" + key)).hasSize(2).isEqualTo(chosen);
            everChosen.addAll(chosen);
        }
        assertThat(everChosen).hasSize(8);
    }
}
