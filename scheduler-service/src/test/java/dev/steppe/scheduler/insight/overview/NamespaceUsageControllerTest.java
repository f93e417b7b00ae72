package dev.steppe.scheduler.insight.overview;

import static org.assertj.core.api.Assertions.assertThat;

import dev.steppe.model.device.DeviceGroup;
import dev.steppe.model.node.Amount;
import java.util.Map;
import org.junit.jupiter.api.Test;

class NamespaceUsageControllerTest {
    @Test
    void theSharesOfSingleDevicesAreSummedByVendorAndType() {
        Amount held = Amount.ofNamed(Map.of(
                DeviceGroup.resourceName("nvidia", "gpu", "a"), 2L,
                DeviceGroup.resourceName("nvidia", "gpu", "b[0]"), 1L,
                DeviceGroup.resourceName("acme", "fpga", "a"), 1L));

        assertThat(NamespaceUsageController.ReservedResources.of(held).devices())
                .isEqualTo(Map.of("nvidia/gpu", 3L, "acme/fpga", 1L));
    }
}
