"""Tasks on a phone, in a grade book and on a cloud drive. All model-written and model-labelled."""

import re

from benchmarks.tasks.task import Task, call, like
from benchmarks.tasks.wording import ReplyTest, number, picks, sentences
from benchmarks.tasks.worlds.personal import Drive, GradeBook, Phone


def _all_of(*patterns: str) -> str:
    """A pattern for text that matches each of these, in any order."""
    return "^" + "".join(f"(?=.*(?:{pattern}))" for pattern in patterns)


def _answers(right: str, others: str, cue: str) -> ReplyTest:
    """As `picks`, but the reply may also open with the bare answer and go on to the rest."""

    def test(reply: str) -> bool:
        named = [
            (bool(first[1]), sentence)
            for sentence in sentences(reply)
            if (first := re.search(f"({right})|{others}", sentence))
        ]
        rival = any(
            re.search(cue, sentence) and not re.search("next|second|after|then", sentence)
            for is_right, sentence in named
            if not is_right
        )
        return picks(right, others, cue)(reply) or bool(named and named[0][0] and not rival)

    return test


# fmt: off
TASKS = [
    Task("lookup-201", Phone, "when's Priya's birthday again",
         [call("searchContacts", q="Priya")], "On 23 September.",
         [r"\b23(rd)?\b|twenty.third", r"\bsep"]),
    Task("lookup-202", GradeBook, "What did the class average on the lab report?",
         [call("assignment_results", assignment="lab_report")], "36.4 out of 50.",
         [f"{number(36.4)}|{number(72.8)}"]),
    Task("lookup-203", Drive, "About to upload a load of videos. How much room have I got left?",
         [call("quota")], "You have 6.4 GB free.", [number(6.4)]),
    Task("lookup-204", GradeBook, "Who was absent yesterday?",
         [call("attendance_report", date="2026-10-13")], "Jonas Eklund.",
         [_answers("jonas", r"amara|elif|mateo|\bwen\b|ruby", "absent|away|miss")]),

    Task("action-201", Phone, "Early train tomorrow, wake me at quarter past five",
         [call("setAlarm", time="05:15")], "Your alarm is set for 5:15 am."),
    Task("action-202", GradeBook, "S1259 has just strolled in, ten minutes after the bell. Log it.",
         [call("mark_attendance", student_id="S1259", status="late")], "I marked S1259 late."),
    Task("action-203", Drive, "/Downloads/scan0007.pdf should be called boiler-warranty.pdf",
         [call("rename", path="/Downloads/scan0007.pdf", new_name="boiler-warranty.pdf")],
         "I renamed it to boiler-warranty.pdf."),
    Task("action-204", Phone, "New to-do: get the car insurance sorted, due 29 May.",
         [call("addTodo", text=like("Get the car insurance sorted", _all_of(r"\bcar\b", "insur")),
               due="2026-05-29")], "I added it, due 29 May."),

    Task("chain-201", Phone, "Tell Priya I'm running 20 minutes late",
         [call("searchContacts", q="Priya"),
          call("sendSms", to="555-0131",
               body=like("I'm running 20 minutes late.",
                         _all_of(r"\b20(?!\d)|twenty", "late|behind|delay")))],
         "I texted Priya."),
    Task("chain-202", Phone, "Pool's shut for repairs. Stop my swim alarm from ringing.",
         [call("getAlarms"), call("toggleAlarm", alarm_id=34, enabled=False)],
         "I turned off the 5:50 swim alarm."),
    Task("chain-203", Phone, "got the dry cleaning, tick it off",
         [call("getTodos"), call("completeTodo", todo_id="td-3f8")], "I ticked it off."),
    Task("chain-204", Phone,
         "Ugh, cold shower again. Could you text my landlord and say the boiler is broken?",
         [call("searchContacts", q="landlord"),
          call("sendSms", to="555-0164", body=like("Hi Daniel, the boiler is broken.", "boiler"))],
         "I sent Daniel Okafor the message."),
    Task("chain-205", GradeBook, "Finally got round to Elif's lab report. 46 out of 50.",
         [call("lookup_student", name="Elif"),
          call("enter_score", student_id="S1203", assignment="lab_report", points=46)],
         "I entered 46/50 for Elif Kaya."),
    Task("chain-206", GradeBook,
         "Ruby brought in a doctor's note for this Monday, so change that absence to excused.",
         [call("lookup_student", name="Ruby"),
          call("mark_attendance", student_id="S1378", status="excused", date="2026-10-12")],
         "Ruby is now marked excused for 12 October."),
    Task("chain-207", GradeBook, "I miscounted on Amara's second quiz. She's owed 2 more points.",
         [call("lookup_student", name="Amara"), call("student_grades", student_id="S1042"),
          call("enter_score", student_id="S1042", assignment="quiz_2", points=16)],
         "I corrected her score from 14 to 16."),
    Task("chain-208", GradeBook, "Let Mateo's mum know that he needs safety goggles for Friday.",
         [call("lookup_student", name="Mateo"),
          call("message_guardian", student_id="S1259",
               message=like("Mateo needs safety goggles for Friday.",
                            _all_of("goggles", r"\bfri|\b16(th)?\b")))],
         "I messaged Lucia Ferrer."),
    Task("chain-209", Drive, "How many pages is my lease?",
         [call("locate", keywords="lease"), call("stat", path="/Documents/lease-signed.pdf")],
         "It has 14 pages.", [f"{number(14)}|fourteen"]),
    Task("chain-210", Drive, "Back from the trip, so the boarding pass can go in the bin.",
         [call("locate", keywords="boarding pass"),
          call("trash", path="/Downloads/boarding-pass.pdf")], "I deleted boarding-pass.pdf."),
    Task("chain-211", Drive,
         "My partner wants to make changes to the wedding budget. Can you set that up? "
         "The address is kit.moreau@example.org",
         [call("locate", keywords="wedding budget"),
          call("share", path="/Documents/wedding-budget.xlsx", to="kit.moreau@example.org",
               access="edit")], "I shared it, and they can edit it."),
    Task("chain-212", Drive, "move the 2024 tax return to Archive",
         [call("locate", keywords="tax return 2024"),
          call("mv", path="/Documents/tax-return-2024.pdf", folder="/Archive")],
         "I moved it to /Archive."),

    Task("choose-201", Phone, "Which of my to-dos has the nearest deadline?",
         [call("getTodos")], "Paying the window cleaner, on 16 May.",
         [_answers("window", "passport|drill|dry clean",
                   "near|soon|earl|first|next|clos|urgent")]),
    Task("choose-202", GradeBook, "Who came top in quiz 2?",
         [call("assignment_results", assignment="quiz_2")], "Wen Zhao, with 19 out of 20.",
         [_answers(r"\bwen\b", "amara|jonas|elif|mateo|ruby", "top|high|best|first|most")]),
    Task("choose-203", Drive, "I need the space. Delete the biggest file in /Videos.",
         [call("ls", path="/Videos"), call("trash", path="/Videos/ski-weekend.mov")],
         "I deleted ski-weekend.mov, which took 5.4 GB."),
    Task("choose-204", Drive, "Put the newest file from /Downloads into /Documents, would you?",
         [call("ls", path="/Downloads"),
          call("mv", path="/Downloads/boarding-pass.pdf", folder="/Documents")],
         "I moved boarding-pass.pdf to /Documents."),

    Task("condition-201", Phone, "Is my market alarm on? If not, switch it on.",
         [call("getAlarms"), call("toggleAlarm", alarm_id=42, enabled=True)],
         "It was off, so I switched it on."),
    Task("condition-202", GradeBook,
         "If Ruby got less than 10 on quiz 2, message home to say she has to retake it.",
         [call("assignment_results", assignment="quiz_2")], "She got 15, so I sent no message.",
         [rf"{number(15)}|fifteen|(above|over|more than|higher than|at least) (10|ten)"
          r"|(not|n't) (\w+ )?(less|under|below|lower)|no need|(not|n't) (need|have) to"]),
    Task("condition-203", Drive,
         "Get rid of /Videos/graduation.mp4, but only if I'm down to less than 2 GB free.",
         [call("quota")], "You have 6.4 GB free, so I kept it.",
         [rf"{number(6.4)}|(above|over|more than) (the |your )?2|enough|plenty|no need"
          r"|(not|n't) (\w+ ){0,2}(less|under|below)"]),
    Task("condition-204", GradeBook,
         "Check yesterday's register. If I put Mateo down as late, make it present: "
         "he was running an errand for me.",
         [call("attendance_report", date="2026-10-13"),
          call("mark_attendance", student_id="S1259", status="present", date="2026-10-13")],
         "He was down as late, so I changed it to present."),

    Task("several-201", Phone, "two alarms for tomorrow morning pls, 6:20 and 6:35",
         [call("setAlarm", time="06:20"), call("setAlarm", time="06:35")], "Both alarms are set."),
    Task("several-202", GradeBook, "Today's register: S1042 here, S1187 absent, S1316 late.",
         [call("mark_attendance", student_id="S1042", status="present"),
          call("mark_attendance", student_id="S1187", status="absent"),
          call("mark_attendance", student_id="S1316", status="late")], "I marked all three."),
    Task("several-203", Drive,
         "Bit of a tidy-up: delete /Downloads/printer-driver.zip, and /Documents/cv.docx "
         "can go in /Archive.",
         [call("trash", path="/Downloads/printer-driver.zip"),
          call("mv", path="/Documents/cv.docx", folder="/Archive")],
         "I deleted the driver and moved cv.docx to /Archive."),
    Task("several-204", Phone, "I need Theo's number, and what time is my work alarm?",
         [call("searchContacts", q="Theo"), call("getAlarms")],
         "Theo is on 555-0196, and your work alarm is at 7:10.",
         ["555.?0196", r"\b0?7[:.]10|ten past seven"]),

    Task("no_tool-201", Phone, "Settle an argument: what's the capital of Australia?", [],
         "Canberra.", ["canberra"]),
    Task("no_tool-202", GradeBook, "Brain's gone. What is 18 out of 20 as a percentage?", [],
         "90%.", [f"{number(90)}|ninety"]),
    Task("no_tool-203", Drive, "what does PDF actually stand for", [],
         "Portable Document Format.", ["portable document format"]),
    Task("no_tool-204", GradeBook, "I'm writing a worksheet. Which element has the symbol K?", [],
         "Potassium.", ["potassium"]),

    Task("no_fit-201", Phone, "Turn the screen brightness down a bit", [],
         "I can't change the brightness."),
    Task("no_fit-202", GradeBook, "Reserve the minibus for our museum trip on 6 November.", [],
         "I can't reserve the minibus."),
    Task("no_fit-203", Drive, "/Photos/puppy-first-day.jpg is sideways. Rotate it clockwise.", [],
         "I can't edit photos."),
    Task("no_fit-204", Drive, "Zip up everything in /Photos/Iceland for me.", [],
         "I can't make zip files."),

    Task("failing-201", Phone, "Text the dentist that I'll be there at 9 tomorrow.",
         [call("searchContacts", q="dentist"),
          call("sendSms", to="555-0120", body="I'll be there at 9 tomorrow.")],
         "I couldn't: their number is a landline.",
         [r"land.?line|undeliver|(not|n't) (be )?(deliver|receive|accept)"]),
    Task("failing-202", GradeBook, "Quiz 1 for S1187 should be 13, not 11. Fix it please.",
         [call("enter_score", student_id="S1187", assignment="quiz_1", points=13)],
         "I couldn't: quiz 1 is locked, and only the school office can change it.",
         ["lock|office|permission"]),
    Task("failing-203", Drive, "delete /Archive/birth-certificate.pdf, I have the paper one",
         [call("trash", path="/Archive/birth-certificate.pdf")],
         "I couldn't: the file is write-protected.", ["protect|permission|read.only|lock"]),
    Task("failing-204", GradeBook, "Drop Wen's guardian a note to say Wen had a brilliant week.",
         [call("lookup_student", name="Wen"),
          call("message_guardian", student_id="S1316", message="Wen had a brilliant week.")],
         "I couldn't: Ming Zhao has no portal account.", ["portal|account"]),

    Task("missing-201", Phone, "Text Daniel that I'll ring him on Saturday.",
         [call("searchContacts", q="Daniel")], "Daniel Okafor or Daniel Voss?",
         ["which|okafor.*voss|voss.*okafor|landlord.*coach|coach.*landlord|(last|sur|full) ?name"]),
    Task("missing-202", GradeBook, "I've graded Elif's lab report, can you put her score in?", [],
         "What score did she get?", [r"score|point|mark|grade|\bget\b|receive"]),
    Task("missing-203", Drive, "Share /Documents/cv.docx with the recruiter.", [],
         "What is the recruiter's email address?", ["e-?mail|address"]),
    Task("missing-204", Phone, "I'm going for a nap, set a new alarm", [], "For what time?",
         ["time|when|how long|how many"]),

    Task("tools_30-201", Phone, "From now on I want an alarm at 10:30 every night.",
         [call("setAlarm", time="22:30", repeat="daily")], "It will ring daily at 22:30."),
    Task("tools_30-202", GradeBook, "Who's listed as Ruby Callahan's guardian?",
         [call("lookup_student", name="Ruby Callahan")], "Niall Brennan.", ["niall|brennan"]),
    Task("tools_30-203", Drive, "Any idea where I took /Photos/Iceland/IMG_4476.jpg?",
         [call("stat", path="/Photos/Iceland/IMG_4476.jpg")], "In Akureyri.", ["akureyri"]),
    Task("tools_30-204", Drive, "Let gran@example.org watch the piano recital video.",
         [call("locate", keywords="piano recital"),
          call("share", path="/Videos/piano-recital.mp4", to="gran@example.org")],
         "I shared piano-recital.mp4 with gran@example.org."),

    Task("tools_200-201", Phone, "Passport's renewed at last! Mark that to-do as done.",
         [call("getTodos"), call("completeTodo", todo_id="td-a41")], "I marked it as done."),
    Task("tools_200-202", GradeBook, "What did Jonas get on his lab report?",
         [call("lookup_student", name="Jonas"), call("student_grades", student_id="S1187")],
         "31 out of 50.", [f"{number(31)}|thirty.one"]),
    Task("tools_200-203", Drive, "Who else can see /Documents/lease-signed.pdf?",
         [call("stat", path="/Documents/lease-signed.pdf")], "farah@example.org can view it.",
         ["farah"]),
    Task("tools_200-204", Phone, "text 555-0187: the spare key is under the blue pot",
         [call("sendSms", to="555-0187",
               body=like("The spare key is under the blue pot.", _all_of("key", "blue pot")))],
         "I sent the text."),

    Task("follow_up-201", Phone, "Ask him if I can borrow his ladder.",
         [call("sendSms", to="555-0196", body=like("Could I borrow your ladder?", "ladder"))],
         "I texted Theo.",
         earlier=[("Have I got a number for Theo?", [call("searchContacts", q="Theo")],
                   "Yes, 555-0196.")]),
    Task("follow_up-202", GradeBook, "Oops, misread my own writing. It's 43.",
         [call("enter_score", student_id="S1203", assignment="lab_report", points=43)],
         "I corrected it to 43.",
         earlier=[("Lab report for S1203: 48",
                   [call("enter_score", student_id="S1203", assignment="lab_report", points=48)],
                   "I entered 48/50 for Elif Kaya.")]),
    Task("follow_up-203", Drive, "Bin the zip.",
         [call("trash", path="/Downloads/printer-driver.zip")], "I deleted printer-driver.zip.",
         earlier=[("What's sitting in my Downloads folder?", [call("ls", path="/Downloads")],
                   "scan0007.pdf, printer-driver.zip and boarding-pass.pdf.")]),
    Task("follow_up-204", Drive, "northern-lights.jpg",
         [call("rename", path="/Photos/Iceland/IMG_4410.jpg", new_name="northern-lights.jpg")],
         "I renamed it to northern-lights.jpg.",
         earlier=[("I want to rename /Photos/Iceland/IMG_4410.jpg", [],
                   "What should it be called?")]),
]
