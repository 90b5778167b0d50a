"""The words of every note, doubt and cause of failure that a result can carry.

A key is the message's public code, with a variant after a slash where one code has several wordings. Records store
the key and its arguments, so a released key keeps its meaning and its arguments.
"""

NOTES = {
    # Framing and stance
    "head_cut_off/edge": "Step back: the head reaches the edge of the picture in the {view} view.",
    "feet_cut_off/edge": "Step back: the feet reach the edge of the picture in the {view} view.",
    "arms_touch": "The arms touch the trunk, so the waist is known less closely.",
    # DXA
    "scale_from_fit": "The DXA image states no usable scale, so it was fitted to the height.",
    "no_depth": "A DXA outline has no depth: tape measures of waist (WHO) and hip would narrow the intervals.",
    "wider_than_table/one": "The patient is wider than the DXA image on one side, and only what it shows was fitted.",
    "taller_than_table/scaled": "The patient is taller than the DXA image, and only what it shows was fitted.",
    # Composition
    "composition_without_waist": (
        "Composition was estimated without a waist: measure it at the iliac crest for narrower intervals."
    ),
    "impedance_used": (
        "Composition uses the impedance, taken as measured lying down, from wrist to ankle, at 50 kHz. "
        "A stand-on device reads differently, and needs a calibration."
    ),
    "impedance_past_data": (
        "The reference data for impedance stop at age 49, so the resistance is used unchecked and the reactance not."
    ),
    "visceral_fat_withheld": "Visceral and subcutaneous fat are not given from age 60, where the reference data stop.",
    "measures_only": "Fat and muscle are not estimated, because shape does not predict them with {conditions}.",
    "age_missing": "Composition is not given, because no age was entered.",
    "size_beyond_data": (
        "Composition is not given, because the reference data hold too few people of this height and weight."
    ),
    "tape_left_out_{measure}": "The typed measure “{measure}” is not an adult's, so it was left out: check it.",
    # Other visits
    "sex_confirmed": "The outline is unusual for the recorded sex, which staff have confirmed before.",
    "anchored": (
        "Values marked † carry forward this patient's {method} of {day}. That assumes a usual share of lean in any "
        "change of weight, so their intervals widen with time and with that change."
    ),
    "anchored/today": "Values marked † are estimates scaled to agree with this visit's {method}.",
    # The method
    "choices_unused/scan": "A 3D scan is measured directly, without the chosen calibration.",
    "choices_unused/tape": "Tape measures are used as typed, without the chosen calibration or models.",
    "choices_unused/models": "The chosen models serve pictures only, and were not used.",
    "chosen_body_model": "The body model is {model}. Intervals were checked only for the built-in one.",
    "uncalibrated/pictures": (
        "The calibration was learned from {learned}, not {given}, so these measures are uncalibrated."
    ),
    "uncalibrated/sex": "The calibration had too few {sex} patients, so these measures are uncalibrated.",
    "uncalibrated/composition": "Composition is uncalibrated: the calibration was learned from {learned}, not {given}.",
    "uncalibrated/composition_sex": "Composition is uncalibrated: the calibration had too few {sex} patients.",
    "trained_model_unused/sex": "The trained model was not used: it was trained on too few {sex} patients.",
    "trained_model_unused/condition": "The trained model was not used: it does not hold with the stated condition.",
    "trained_model_unused/weight": "The trained model was not used: it needs a typed weight.",
    "trained_model_unused/age": "The trained model was not used: it needs an age.",
    "second_opinion": "The second opinion is from the network “{name}”.",
    "no_second_opinion/front": "There is no second opinion: it needs a front photo.",
    "no_second_opinion": "There is no second opinion on the front picture: {cause}.",
}

DOUBTS = {
    # Finding the patient
    "second_person/photo": "A second person is in the photo: retake it with the patient alone.",
    "second_person/video": "A second person is in the video: check every frame's outline, or record the patient alone.",
    "second_person/outline": "There is a second figure in the {view} view: erase it from the outline.",
    "person_unclear": "The patient is hard to make out: check the outline, or retake in better light.",
    "busy_background": (
        "The background is too busy for outlines made without the models: check the outline, or download the models."
    ),
    "blur": "The {view} photo is blurred: retake it in more light, with the camera held still.",
    "blur/video": "The video is blurred: record it in more light, with a slower turn.",
    "clothes_differ": "The clothes differ between the photos: check that all show this patient, at this visit.",
    # Framing and stance
    "too_small/pixels": "Step closer, or use a larger picture: the patient is tiny in the {view} view.",
    "too_small/share": "Step closer: the patient fills too little of the {view} view.",
    "head_cut_off": "Step back: the head is cut off in the {view} view.",
    "feet_cut_off": "Step back: the feet are cut off in the {view} view.",
    "side_cut_off": "Centre the patient: one side of the body is cut off in the {view} view.",
    "wrong_view": "The {view} picture looks like a {seen} view: swap the pictures, or retake it.",
    "turned": "The patient is turned at an angle in the {view} view: line the feet up with the camera and retake it.",
    "posture": "The posture in the {view} view is unusual: have the patient stand upright and hold the camera level.",
    "posture/bent": "The patient stoops or leans in the {view} view: retake it standing tall, if they can.",
    "posture/seated": "The patient seems to sit or crouch in the {view} view: retake it standing, or use a tape.",
    "camera_tilted": "The camera is tilted steeply in the {view} view: hold it level, at hip height.",
    "arms_against_trunk": "The arms lie against the trunk in the {view} view: retake it with the arms held out.",
    # The fit
    "poor_overlap": "The body does not follow the {view} outline well: correct the outline, or retake the photo.",
    "outline_flaw": "The {view} outline has a bulge or a bite at the trunk or thighs: correct it there.",
    "views_disagree": (
        "The views disagree about the patient's size: check the weight, and that all show this patient in the "
        "same clothes."
    ),
    "loose_clothes": (
        "Loose clothes seem to hide the body: retake in close-fitting clothing, or check height and weight."
    ),
    "loose_clothes/unsaid": (
        "The outlines look like loose clothes: say that everyday clothes were worn, or check height and weight."
    ),
    "unusual_shape": "The fitted body has very unusual proportions: check sex, height and the outlines.",
    "absurd_{measure}": "The measure “{measure}” is outside the range of adults: check it with a tape.",
    # What was typed
    "weight_missing": "No weight was given, so it was estimated from the outlines: weigh the patient if you can.",
    "weight_disagrees": (
        "The typed weight does not match the outlines: check weight, height and their units, and what was worn."
    ),
    "tape_disagrees_{measure}": "The typed measure “{measure}” does not match the outlines: measure it again.",
    "weight_disagrees/tape": (
        "The typed weight does not match the tape measures: check weight, height, tape and their units."
    ),
    "weight_disagrees/height": "The typed weight is rare for this height: check both, and pounds or kilograms.",
    "tape_disagrees_{measure}/typed": (
        "The typed measure “{measure}” does not match the height, weight and other measures: check them."
    ),
    "tape_swapped": "“{measure}” and “{other_measure}” may have been swapped: check both.",
    "sex_disagrees": (
        "Check the sex that was entered, since it chooses the reference data. "
        "If it is right, accept this: body proportions vary."
    ),
    "unusual_{site}": (
        "“{measure}” is very unusual for this height and weight, so composition leaves it out: check all three."
    ),
    "unusual_{site}/reading": (
        "“{measure}” is beyond the reference data for this patient, so composition leaves it out: check it."
    ),
    # DXA
    "header_disagrees": "The DXA header gives another sex: check that the image is this patient's.",
    "header_disagrees/other": "The DXA header gives another {what}: check that, and that the image is this patient's.",
    "height_disagrees": "The height does not match the DXA image's own scale: check it.",
    "scan_stretched": (
        "The DXA image is stretched, so its widths rest on the weight: check it, or use the DICOM file."
    ),
    "poor_overlap/dxa": "The body does not follow the DXA outline well: correct it, and check the height and weight.",
    "wider_than_table": "The patient is wider than the DXA image on both sides, and only what it shows was fitted.",
    "taller_than_table": "The patient is taller than the DXA image, and only what it shows was fitted.",
    # 3D scans
    "scan_fit": "The mesh does not follow the scan closely: remove any handles, and check clothes and hair.",
    "scan_gap_{part}": "The scan misses much of the {region}, so measures there are partly guessed: scan again.",
    "scan_height": "The scan is {stature} cm tall: check the typed height, the scanner's scale, shoes and hair.",
    # The method
    "beyond_training": (
        "The trained model saw nobody of this size or age: treat its estimates with caution, or use none."
    ),
    "other_pictures": (
        "The trained model saw no {pictures}, so its errors here are unknown: validate it on them first."
    ),
    "second_opinion_disagrees": (
        "The second opinion of “{name}” does not match the typed weight: check weight and height."
    ),
    "calibration_outdated": (
        "The calibration “{name}” is for an earlier body model, so these measures are uncalibrated: "
        "run batch and calibrate again."
    ),
    "trained_model_outdated": (
        "The trained model “{name}” is for an earlier body model, so it was not used: run batch and train again."
    ),
    "other_body_model": "“{name}” was learned with body model {model}, and serves no other: choose that one too.",
    "other_body_model/built_in": "“{name}” was learned with the built-in body model, and serves no other.",
    "method_changed": "This visit was worked out again without “{name}”: analyse it again to use that.",
    # Other visits
    "image_reused": (
        "A picture was already used in another visit, of {day}: check that it shows this patient on this day."
    ),
    "height_changed": (
        "The height is over {limit} cm from that at the visit of {day}: check it, and that this is the right patient."
    ),
    "weight_changed": (
        "The weight is too far from that of {day} for the time between: check it, and that this is the right patient."
    ),
    "tape_changed_{measure}": (
        "The typed measure “{measure}” is too far from that of {day} for the time and weight between: measure it again."
    ),
    "photo_date": "A picture was taken on {day}, not at this visit: check the visit's date and the camera's clock.",
    "picture_shared": "Row {row} has one of the same pictures: check whose it is, or give both rows one subject.",
}

FAILURES = {
    "no_mask": "{picture} photo: {cause}",
    "unusable_mask": "{cause}",
    "unusable_scan": "{cause}",
    "unusable_scan/kept": "What was kept of the scan is for another sex or body model: add the scan's file again.",
    "too_many_pictures": "A visit takes at most {limit} pictures, not {count}.",
    "too_few_frames": "A turn needs {least} to {most} frames from all round, not {count}: add the video again.",
    "same_picture": "One picture was given twice: remove the repeat.",
    "several_scans": "A visit takes one DXA image: remove the others.",
    "scan_with_pictures": "A visit takes pictures or a 3D scan, not both: remove one or the other.",
    "weight_missing/tape": "Without pictures, the weight is needed: type it in.",
    "no_outline": "The {view} mask fills the frame: outline the patient alone.",
    "head_cut_off/whole": "Step back: the head is cut off in the {view} view.",
    "legs_cut_off": "Step back: the legs are cut off in the {view} view.",
    "legs_cut_off/dxa": "The DXA outline ends above the knees: use the whole body.",
    "wrong_view/certain": "The {view} picture looks like a {seen} view: swap the pictures, or retake it.",
    "poor_overlap/none": (
        "No standing body of this height and weight matches the {view} outline: check both, and the outline."
    ),
    "poor_overlap/none_dxa": (
        "No lying body matches the DXA outline: correct the outline, and check the height and weight."
    ),
    "absurd_camera": "No standing body matches the {view} outline: correct it, or retake it from further away.",
    "body_model_unfit/sex": "The chosen body model is {model}, and the patient {sex}: choose another.",
}
