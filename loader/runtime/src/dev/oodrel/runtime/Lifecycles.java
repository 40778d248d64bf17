package dev.oodrel.runtime;

import java.lang.reflect.Field;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Holds the beans that take messages from a broker, or poll for work. */
final class Lifecycles {

    private static final String[] REGISTRIES = {
        "org.springframework.amqp.rabbit.listener.RabbitListenerEndpointRegistry",
        "org.springframework.kafka.config.KafkaListenerEndpointRegistry",
        "org.springframework.jms.config.JmsListenerEndpointRegistry",
        "org.springframework.pulsar.config.GenericListenerEndpointRegistry",
    };

    private static final String[] CONSUMERS = {
        "org.springframework.amqp.rabbit.listener.MessageListenerContainer",
        "org.springframework.kafka.listener.MessageListenerContainer",
        "org.springframework.jms.listener.MessageListenerContainer",
        "org.springframework.cloud.stream.binding.InputBindingLifecycle",
        "org.springframework.integration.endpoint.SourcePollingChannelAdapter",
    };

    private static final String RABBIT = "org.springframework.amqp.rabbit.listener.";
    private static final String JMS =
            "org.springframework.jms.listener.DefaultMessageListenerContainer";

    private final Set<Object> known = new CopyOnWriteArraySet<>();
    private final Set<Object> held = new CopyOnWriteArraySet<>();
    private final AtomicInteger stopping = new AtomicInteger();

    /** Spring passes one map for all the beans that it starts together. */
    private volatile Map<?, ?> seen;

    private final Work work;

    Lifecycles(Work work) {
        this.work = work;
    }

    /** Spring is about to start the named one of these beans, unless it is taken out. */
    void starts(Map<?, ?> beans, Object name) {
        if (beans != seen) {
            seen = beans;
            // Those that Spring does not start may be started by the application.
            beans.values().stream().filter(Lifecycles::consumes).forEach(known::add);
        }
        Object bean = beans.get(name);
        boolean quartz =
                Reflect.is(bean, "org.springframework.scheduling.quartz.SchedulerFactoryBean");
        if (!quartz && !known.contains(bean)) {
            return;
        }
        boolean holds = work.held && Reflect.test(bean, "isAutoStartup");
        if (holds) {
            beans.remove(name);
        }
        if (holds && quartz) {
            work.quartz.putOff(bean);
        } else if (holds) {
            held.add(bean);
        }
    }

    private static boolean consumes(Object bean) {
        return Reflect.is(bean, REGISTRIES) || Reflect.is(bean, CONSUMERS);
    }

    /** Stops one by one, so that a consumer which the application has stopped stays so. */
    void hold() throws IllegalAccessException {
        for (Object bean : known) {
            for (Object consumer : consumersOf(bean)) {
                if (Reflect.test(consumer, "isRunning")) {
                    stop(consumer);
                }
            }
        }
    }

    private void stop(Object consumer) throws IllegalAccessException {
        Runnable afterwards = prepare(consumer);
        Runnable stopped =
                () -> {
                    afterwards.run();
                    stopping.decrementAndGet();
                };
        held.add(consumer);
        stopping.incrementAndGet();
        Reflect.call(consumer, "stop", stopped);
    }

    /** Returns what is left to do once the consumer has stopped. */
    private static Runnable prepare(Object consumer) throws IllegalAccessException {
        if (Reflect.is(consumer, RABBIT + "AbstractMessageListenerContainer")) {
            return prepareRabbit(consumer);
        }
        if (Reflect.is(consumer, JMS)) {
            // Spring 5 would keep its sessions, and with them the messages fetched ahead.
            Set<?> invokers = (Set<?>) Reflect.get(consumer, "scheduledInvokers");
            return () -> invokers.forEach(invoker -> Reflect.call(invoker, "clearResources"));
        }
        return () -> {};
    }

    /**
     * Left alone, it works on through what it has fetched ahead, and after five seconds hands back
     * even the message that it is handling. Returns what undoes the change.
     */
    private static Runnable prepareRabbit(Object container) throws IllegalAccessException {
        // As stop() without a callback does. A direct container of AMQP 3.2 needs it to restart.
        Reflect.set(container, "initialized", false);
        Object timeout = Reflect.get(container, "shutdownTimeout");
        Reflect.call(container, "setShutdownTimeout", TimeUnit.DAYS.toMillis(1));
        // In the other modes, a message that is handed back may be lost, or be in hand elsewhere.
        // A direct container would not notice the stop before its next message.
        boolean handsBack =
                Reflect.is(container, RABBIT + "SimpleMessageListenerContainer")
                        && Reflect.field(container, "forceStop") != null
                        && !Reflect.test(container, "isForceStop")
                        && Reflect.call(container, "getAcknowledgeMode").toString().equals("AUTO");
        if (handsBack) {
            Reflect.call(container, "setForceStop", true);
        }
        return () -> {
            Reflect.call(container, "setShutdownTimeout", timeout);
            if (handsBack) {
                Reflect.call(container, "setForceStop", false);
            }
        };
    }

    private static List<Object> consumersOf(Object bean) {
        return Reflect.is(bean, REGISTRIES)
                ? Reflect.list(bean, "getListenerContainers")
                : Collections.singletonList(bean);
    }

    boolean busy() {
        return stopping.get() > 0;
    }

    void release() throws IllegalAccessException {
        for (Object bean : held) {
            held.remove(bean);
            // Once the context is refreshed, a registry also starts what has autoStartup=false.
            Field refreshed = Reflect.field(bean, "contextRefreshed");
            if (refreshed != null) {
                refreshed.set(bean, false);
            }
            Reflect.call(bean, "start");
            if (refreshed != null) {
                refreshed.set(bean, true);
            }
        }
    }
}
