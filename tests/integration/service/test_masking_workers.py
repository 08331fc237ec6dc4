from tests.support.queues import said


def test_a_worker_masks_what_a_producer_queued_unmasked(make_rig):
    rig = make_rig(mask_personal_data="card")
    rig.land(said("Charge 4111 1111 1111 1111 for the kettle", id="e1"))
    [episode] = rig.call("recall", query="kettle", role="user")["episodes"]
    assert (episode["event_id"], episode["text"]) == ("e1", "Charge [masked] for the kettle")
