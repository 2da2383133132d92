from collections import Counter
from itertools import pairwise

from rotorwatch.service.inbox import Inbox, Incoming

MB = 2**20


def message(topic, number, size=8000):
    return Incoming(topic, bytes(size), arrival=number)


def drain(inbox):
    messages = []
    while inbox.waiting_bytes:
        messages += inbox.take()
    return messages


def test_within_its_limit_it_keeps_everything_in_order():
    inbox = Inbox()
    sent = [message(topic, number) for number in range(500) for topic in "ab"]
    for each in sent:
        inbox.put(each)
    assert sorted(drain(inbox), key=lambda m: m.topic) == sorted(sent, key=lambda m: m.topic)
    assert inbox.take_shed() == {}


def test_a_quiet_sensor_loses_nothing_to_a_flood():
    inbox = Inbox(MB)
    for number in range(2000):
        inbox.put(message("loud", number))
        if number % 100 == 0:
            inbox.put(message("quiet", number))
        assert inbox.waiting_bytes <= MB
    kept = Counter(m.topic for m in drain(inbox))
    assert kept["quiet"] == 20
    assert inbox.take_shed() == {"loud": 2000 - kept["loud"]}


def test_overload_is_shared_in_long_stretches_whose_gaps_are_marked():
    inbox, taken, topics = Inbox(16 * MB), [], [f"s{n}" for n in range(20)]
    for number in range(9000):
        for topic in topics:
            inbox.put(message(topic, number))
        if number % 60 == 0:
            taken += inbox.take()
    shares = Counter(m.topic for m in taken)
    assert len(taken) < 9000 * 20 / 4
    assert min(shares[topic] for topic in topics) > 0.8 * max(shares.values())
    for topic in topics:
        own = [m for m in taken if m.topic == topic]
        jumps = [b.arrival != a.arrival + 1 for a, b in pairwise(own)]
        assert [m.after_gap for m in own[1:]] == jumps
        assert len(own) / sum(jumps) > 40


def test_empty_messages_on_endless_topics_are_bounded_too():
    inbox = Inbox(MB)
    for number in range(20_000):
        inbox.put(message(f"junk/{number}", number, size=0))
    assert len(drain(inbox)) < 1100
