package dev.steppe.model.job;

import dev.steppe.model.Withers;
import dev.steppe.model.json.Default;
import dev.steppe.model.json.Json;
import java.util.List;
import java.util.Map;

/** What a task claims. CPU is in MHz. {@code networks} is the old place for ports, before groups had them. */
@Withers
public record Resources(
        int cpu,
        int cores,
        @Default("300") int memoryMb,
        int memoryMaxMb,
        int diskMb,
        int iops,
        List<Network> networks,
        List<Object> devices)
        implements ResourcesBuilder.With {

    /** The {@code devices}, which are stored untyped. */
    public List<DeviceRequest> deviceRequests() {
        return devices.isEmpty()
                ? List.of()
                : devices.stream()
                        .map(device -> Json.MAPPER.convertValue(device, DeviceRequest.class))
                        .toList();
    }

    public Resources withDeviceRequests(List<DeviceRequest> requests) {
        return withDevices(requests.stream()
                .<Object>map(request -> Json.MAPPER.convertValue(request, Map.class))
                .toList());
    }
}
