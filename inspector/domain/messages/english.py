"""The English text of each code. Exports and OPC UA always use these."""

from inspector.domain.messages.codes import Code

ENGLISH = {
    # Parts of other messages.
    Code.TEXT: "{text}",
    Code.LIST: "{items}",
    Code.DEFECT_TYPE: "{type:label}",
    Code.OF_SOURCE: "{source}: {detail}",
    Code.WITH_ORIGIN: "{detail} ({origin})",
    Code.SENTENCE: "{detail}.",
    Code.FROM_STATION: "From {station}: {detail}",
    # The titles of faults. Some are also the cause of a gap, or a reason to hold a coil.
    Code.CAMERA_LOST: "Camera lost",
    Code.FRAMES_LOST: "Frames lost",
    Code.UNREADABLE: "Frame unreadable",
    Code.NO_STRIP: "No strip in view",
    Code.SATURATED: "Picture saturated",
    Code.FROZEN: "Picture frozen",
    Code.OUT_OF_FOCUS: "Picture out of focus",
    Code.BAD_LIGHT: "Lighting failed",
    Code.WRONG_WIDTH: "Strip width wrong",
    Code.SPEED_DOUBTED: "Speed signal doubted",
    Code.CAMERAS_APART: "Cameras do not meet",
    Code.INSPECTION_FAILED: "Inspection failed",
    Code.RESTARTED: "Engine restarted",
    Code.TORN: "Strip torn or ended",
    Code.REJECTS_LOST: "Rejects not marked",
    Code.COIL_ID_DOUBTED: "Coil id doubted",
    Code.WELD_DOUBTED: "Weld doubted",
    Code.CAMERA_DECLINING: "Camera getting worse",
    Code.CAMERA_DIRTY: "Dirt on camera",
    Code.FEED_LOST: "Feed lost",
    Code.BAD_READING: "Reading bad",
    Code.OUTPUT_LOST: "Output lost",
    Code.SERVER_DOWN: "OPC UA server down",
    Code.PICTURES_SHED: "Pictures not saved",
    Code.DISK_LOW: "Disk space low",
    Code.CANNOT_SAVE: "Cannot save",
    Code.STATE_LOST: "Earlier alarms lost",
    Code.CLOCK: "Clock changed",
    Code.ENGINE_LOST: "Engine lost",
    # The other causes of gaps.
    Code.NOT_AT_CAMERA: "Not at this camera during the run",
    Code.NOT_RECORDED: "Not recorded",
    # The other reasons for a verdict.
    Code.AREA_OVER_LIMIT: "Defect area {area_percent:.2f}% is over {limit_percent:g}%",
    Code.RULE_EXCEEDED: "{rule}: {count}, with {allowed} allowed",
    Code.CRITICAL_DEFECTS: "{count} critical {count:plural:defect:defects}",
    Code.LOW_COVERAGE: "Only {coverage_percent:.1f}% inspected, and {needed_percent:g}% is needed",
    Code.PARTLY_SEEN: "Its head or tail passed while the station was off",
    Code.END_NOT_SEEN: "Its end has not been seen",
    Code.CHANGE_NOT_SEEN: "The change of coil was not seen as it happened, so its place is a guess",
    Code.CHANGE_WHILE_FEED_LOST: (
        "The coil changed while its feed was lost, so the place of the change is a guess"
    ),
    Code.CHANGE_MAY_BE_MISSED: "Its feed was interrupted, so a change of coil may have been missed",
    Code.FLAW_AT_CHANGE: (
        "A critical defect or a gap lies where the coil changes, and may be on this one"
    ),
    Code.SHORT_ID: "An id at its head or tail lasted only a moment, so that end is a guess",
    Code.REPEATED_ID: "An id was given twice, so this may be one of several parts of a coil",
    Code.NEXT_ID_UNPROVEN: "The station stopped before the next coil's id had lasted 2 s",
    Code.NO_ID: "The plant gave no id for some or all of it",
    Code.CHANGE_WITHOUT_WELD: "No weld was found where the id changed, so that end is a guess",
    Code.WELD_WITHOUT_CHANGE: "The id did not change at a weld in it, so it may be two coils",
    Code.PIECE_END_UNSURE: "Its head or tail was not seen, so it may be only part of a piece",
    Code.DEFECT_PLACE_UNSURE: "A critical defect was found whose place is not certain",
    Code.RECORDS_LOST: "Some of its records were lost when the engine stopped",
    Code.CAMERA_NOT_INSPECTING: "A camera is not inspecting",
    # The details of alarms for defects and rules.
    Code.DEFECT_PLACE: "Coil {coil} at {position_m:.2f} m, {across_mm:.0f} mm from the left edge",
    Code.DEFECT_PLACE_ON_SIDE: (
        "Coil {coil} at {position_m:.2f} m, {side} side, {across_mm:.0f} mm from the left edge"
    ),
    Code.TOO_MANY_DEFECTS: (
        "{count} or more defects within {within_m:g} m, up to {position_m:.1f} m of coil {coil}"
    ),
    Code.TOO_MUCH_AREA: (
        "Defects cover {area_percent:.2f}% of {within_m:g} m, up to {position_m:.1f} m of coil "
        "{coil}"
    ),
    Code.QUANTITY: "{value:reading} {unit}",
    Code.NUMBER: "{value:reading}",
    Code.BELOW_LIMIT: "{name} is {value}, below {limit:g}",
    Code.ABOVE_LIMIT: "{name} is {value}, above {limit:g}",
    # The details of alarms for cameras.
    Code.GAP_SO_FAR: "{detail}. Coil {coil} has {gap_m:.1f} m not inspected.",
    Code.SMALL_GAP_SO_FAR: "{detail}. Coil {coil} has {gap_mm:.0f} mm not inspected.",
    Code.FRAMES_UNSEEN: "{count} {count:plural:frame:frames} went by unseen",
    Code.STRIP_UNSEEN: "The strip between two pictures went by unseen",
    Code.MOVED_TOO_FAR: "The strip moved more than a picture's length between two pictures",
    Code.IMAGE_REPEATS: "The same picture comes again and again",
    Code.IMAGE_DARK: "The picture is dark: check the lamp and the lens",
    Code.IMAGE_WHITE: "The picture is white: check the lamp and exposure",
    Code.IMAGE_WITHOUT_DETAIL: "The picture has no fine detail: check the lens",
    Code.IMAGE_TOO_DARK: "The picture is too dark: check the lamp",
    Code.IMAGE_TOO_BRIGHT: "The picture is too bright: check for glare",
    Code.IMAGE_BLURRED: "The picture is out of focus: check the lens",
    Code.COLUMNS_DARK: (
        "Columns {first} to {last} are dark: check the lamp, and the strip for a slit"
    ),
    Code.COLUMNS_WHITE: "Columns {first} to {last} are white: check for glare",
    Code.COLUMNS_GONE_DARK: (
        "Columns {first} to {last} have gone dark: check the lamp and the strip"
    ),
    Code.COLUMNS_TOO_DARK: "Columns {first} to {last} are too dark: check the lamp",
    Code.COLUMNS_TOO_BRIGHT: "Columns {first} to {last} are too bright: check for glare",
    Code.COLUMNS_BLURRED: "Columns {first} to {last} are out of focus: check the lens",
    Code.GETTING_DARKER: "The picture is getting darker: check the lamp, and clean the lens",
    Code.GETTING_PALER: "The picture is getting paler: check for stray light, and clean the lens",
    Code.GETTING_SOFTER: "The picture is getting less sharp: check the focus, and clean the lens",
    Code.COILS_DARKER_OR_SOFTER: (
        "The last coils were all darker or less sharp than usual: check the lamp and the lens"
    ),
    Code.STREAK: (
        "A streak stays in column {column} from coil to coil, {across_mm:.0f} mm from the left of "
        "the picture: check the camera for dirt, and the line for a roll that scratches"
    ),
    Code.STREAK_AND_MORE: "{detail}. There are {count} such streaks.",
    Code.STRIP_TOO_NARROW: (
        "{measured_mm:.0f} mm of strip is in view, but it should be {expected_mm:.0f} mm wide: "
        "check the lamp, the strip and mm_per_px"
    ),
    Code.STRIP_TOO_WIDE: (
        "{measured_mm:.0f} mm of strip is in view, but it should be {expected_mm:.0f} mm wide: "
        "check the width and mm_per_px"
    ),
    Code.STRIP_MISSING: "The strip is missing across its whole width",
    Code.STRIP_NARROWER: "The strip is {lost_mm:.0f} mm narrower, or a lamp has failed at one side",
    Code.AT_COIL_POSITION: "Coil {coil} at {position_m:.2f} m: {detail}",
    Code.BAND_UNSEEN: (
        "No camera sees the {band_mm:.0f} mm to the right of {camera}; check offset_mm"
    ),
    Code.FLAT_FIELD_OTHER_WIDTH: (
        "The flat field is for {learnt} columns, but the picture has {columns}: learn it again"
    ),
    Code.IGNORED_BEYOND_IMAGE: (
        "An ignored lane reaches beyond the picture's {columns} columns: correct ignore_columns"
    ),
    Code.TOO_MUCH_IGNORED: (
        "{ignored} columns are ignored, and at most {allowed} may be: correct ignore_columns"
    ),
    # The reasons why no flat field was learnt.
    Code.FLAT_FIELD_TOO_LITTLE_STRIP: (
        "Only {seen_m:.1f} m of lit, steady strip went by, and {needed_m:.1f} m is needed: "
        "check the lamp, and try again while strip runs"
    ),
    Code.FLAT_FIELD_LINE_STANDING: "The strip is standing: try again while it runs",
    Code.FLAT_FIELD_SATURATED: "Part of the strip is white: lower the exposure, and try again",
    Code.FLAT_FIELD_TOO_DARK: (
        "The strip is too dark, at a grey of {grey:.0f}: raise the exposure, and try again"
    ),
    Code.FLAT_FIELD_MOSTLY_BLIND: "Dark columns lie all over the strip: check the camera",
    Code.PIECE_MISSED: "It shows an empty line where another camera shows a piece: check the lamp",
    # The details of alarms for positions, coil ids and rejects.
    Code.TRAVEL_DIFFERS: (
        "The plant gave {plant_m:.1f} m of travel where the pictures show {seen_m:.1f} m. Check "
        "the feed's scale, the encoder and mm_per_px"
    ),
    Code.TRAVEL_DIFFERS_AFTER_BREAK: (
        "After a break, the feed and the pictures disagree about the travel"
    ),
    Code.OUT_OF_STEP: "The pictures were {deviation_m:.1f} m out of step with the line",
    Code.IMAGES_DO_NOT_OVERLAP: (
        "The pictures do not overlap as the line's speed says. Check the feed and the focus"
    ),
    Code.REVERSED_TOO_FAR: (
        "The line seems to have reversed by over {limit_m:.0f} m. Check the speed's sign, and the "
        "camera's rotation"
    ),
    Code.ID_BLANK: "The plant gives no usable coil id.",
    Code.ID_WAS_BRIEF: "The id {coil} lasted only a moment.",
    Code.ID_GIVEN_BEFORE: "The id {coil} has been given before.",
    Code.HEAD_NOT_SEEN: "The start of coil {coil} was not seen by its feed.",
    Code.ID_WITHOUT_WELD: "No weld was found at the start of coil {coil}.",
    Code.ID_WITHOUT_PIECE: "No piece was seen with the id {coil}: check the lamp.",
    Code.WELD_WITHOUT_ID: "Coil {coil} has a weld at {position_m:.1f} m, but no new id came.",
    Code.WELD_LACKS_HOLE: (
        "The weld at {position_m:.1f} m of coil {coil} has {found} of {expected} punched "
        "{expected:plural:hole:holes}: check the punch."
    ),
    Code.POSITION: "{position_m:.1f} m",
    Code.POSITION_RANGE: "{from_m:.1f} to {to_m:.1f} m",
    Code.NOT_MARKED: "Coil {coil} is not marked at {places}",
    Code.NOT_MARKED_AGAIN: (
        "Coil {coil} is not marked at the places in the history, nor at {places}"
    ),
    # The details of alarms for readings, the disk and the engine.
    Code.READING_QUALITY: "{name} is {quality:words}",
    Code.READING_STATUS: "{name} is {status}",
    Code.DISK_SLOW: "the disk does not keep up",
    Code.LITTLE_SPACE: "only {free_gb:.2f} GB are free",
    Code.NOT_RECORDING: "{folder}: {why}. Inspection goes on, but is not being recorded.",
    Code.IMAGES_NOT_RECORDED: "Results are recorded without their pictures: {why}.",
    Code.IMAGES_BEING_REMOVED: (
        "{folder}: only {free_gb:.2f} GB are free. Pictures are being removed. Verdicts and "
        "defects are kept."
    ),
    Code.SOME_RECORDS_LOST: "Some records were lost: {error}",
    Code.LAST_SESSION_DAMAGED: "The last session is damaged.",
    Code.STOPPED_UNEXPECTEDLY: "Inspection had stopped unexpectedly.",
    Code.ENGINE_SILENT: "While the engine does not answer, the strip is not inspected.",
    Code.CLOCK_FORWARD: (
        "The PC's clock went forward by {step_s:.0f} s, and a new session has begun"
    ),
    Code.CLOCK_BACK: "The PC's clock went back by {step_s:.0f} s, and a new session has begun",
    # The notes in an alarm's history.
    Code.ALL_BUT_LAST: "all but the last {count}",
    Code.SHELVED_FOR: "{minutes:g} min: {why}",
    Code.DEFECT_ON_ANOTHER_COIL: "A defect is on another coil",
    Code.NOT_ACKNOWLEDGED: "Nobody has acknowledged it",
    # Actions.
    Code.ENTERED_BY_HAND: "Entered by hand",
    Code.MODEL_CHANGED: "Model changed",
    Code.VIEW_ACCEPTED: "Camera view accepted",
    Code.CAMERA_ADJUSTED: "Camera adjusted",
    Code.WRONG_PIN: "Wrong PIN",
    Code.SETTINGS_CHANGED: "Settings changed",
    Code.SETTINGS_SAVED: "Settings saved",
    Code.TOOK_OVER: "Took over",
    Code.VERDICT_OVERRIDDEN: "Verdict overridden",
    Code.LIMITS_FROZEN: "Limits frozen",
    Code.PINNED: "Pinned",
    Code.UNPINNED: "Unpinned",
    Code.RETENTION: "Retention",
    # The details of actions.
    Code.VALUE_ENTERED: "{name} = {text}",
    Code.VALUE_CLEARED: "{name} cleared",
    Code.OLD_TO_NEW: "{old} to {new}",
    Code.WITH_NEW_PIN: "with a new PIN",
    Code.NEW_VERDICT: "{coil}: {verdict}: {why}",
    Code.FROM_SUBGROUPS: "{chart}, from {count} subgroups",
    Code.SHELVING: "shelving {alarm}",
    Code.CHANGING_MODEL: "changing the model",
    Code.CHANGING_SETTINGS: "changing the settings",
    Code.ACCEPTING_VIEW: "accepting the cameras' view",
    Code.SETTING_UP_CAMERA: "setting up a camera",
    Code.CONTROL_SET: "{camera}: {control} from {old} to {new}",
    Code.OLD_SESSION_REMOVED: "Removed {session}, which was over {days:g} days old",
    Code.FRAMES_REMOVED: "Removed the whole frames of {session}, to free the disk",
    Code.CLOSE_UPS_REMOVED: "Removed the close-ups of {session}, to free the disk",
}
