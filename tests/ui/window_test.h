#pragma once

#include "tests/support/models.h"

#include <QObject>

namespace graft::testing {

class WindowTest : public QObject {
    Q_OBJECT

private Q_SLOTS:
    void init();

    // main_job_test.cpp
    void editsStepsAndSavesAResNet();

    // manual_test.cpp
    void showsTheManualsEdit();
    void showsTheManualsDebugger();
    void showsTheManualsComparison();
    void showsTheManualsProfile();
    void showsTheManualsTarget();
    void showsTheManualsLanguageModel();
    void showsTheManualsQuantizing();

    // shared_tab_test.cpp
    void keepsTheDocumentThatPythonHolds();

    // canvas_test.cpp
    void wiresPortToPortAndRefusesACycle();
    void insertsANodeThatIsDroppedOnAnEdge();
    void insertsAnOpThatIsDroppedFromThePalette();
    void deletesMendsAndBypasses();
    void selectsByBoxAndWalksByArrowKeys();
    void zoomsToTheCursor();
    void entersBodiesAndFunctions();
    void sceneFollowsRandomEditsAndUndoes();

    // analysis_test.cpp
    void triesSizesAndTracesADimension();
    void fixesAProblemWithOneClick();
    void declaresAnUnknownOp();

    // blocks_test.cpp
    void showsIdiomsAsBoxesUntilAnEditBreaksThem();
    void entersABlockAndStepsThroughTheLayers();
    void keepsANewNodeInTheBlockAndLeavesItForASearch();
    void showsARealAttentionWholeBeforeAndAfterFusing();
    void showsAttributesAndTypesOnNodes();
    void bringsThePanelsOfEachMode();

    // hand_editing_test.cpp
    void offersTheOpsThatFitAPortAndAsksForWhatTheyNeed();
    void feedsAMissingInputFromTheList();
    void typesAttributesAndConstantsOnTheNode();
    void addsPoolingInSixGesturesWithAPreview();
    void makesRoomForANodeWithRows();
    void picksAValueFromAList();
    void hasALineForEachStandardOp();

    // overview_test.cpp
    void leavesMostOfTheWindowToTheGraph();
    void cutsOffNoText();
    void bundlesACacheInTheOutline();
    void tellsCostsAsNumbersAtSizesThatCanBeChanged();
    void tellsTabsOfOneNameApart();
    void opensAndSearchesTheManual();

    // export_test.cpp
    void keepsColoursFiguresAndTheLegendInAPicture();
    void exportsReports();

    // groups_test.cpp
    void foldsAndUnfoldsInPlace();
    void keepsDistantGroupTitlesOffTheNodes();
    void editsAcrossAFoldedGroup();
    void bringsGroupsPositionsAndTheViewBack();
    void readsAViewOfFormat1();
    void opensTheViewAndSettingsOfARelease();
    void addsANodeClearOfTheFrameBelow();
    void hidesShapeArithmetic();
    void tracesFocusesAndGoesBack();
    void selectsAllMatches();
    void keepsItsPictureTrueThroughPansZoomsAndDrags();

    // shipping_test.cpp
    void opensADialogOrRunsForEveryCommandInTheMenus();
    void setsTheBatchInADialogAndVerifiesIt();
    void offersTheOpsetReportsAChangeAndUndoesIt();
    void copiesBetweenTabsWithWeightsAndReplaysThePaste();
    void cutsPastesAndEditsAsText();
    void editsInTheConsoleAndInATable();
    void replaysItsEditsOnAFileThatWasReplaced();
    // debugger_test.cpp
    void stepsIntoSilerosBranches();
    void stepsIntoMaskRcnnsLoop();
    void survivesAKilledWorkerAndStopsAtOnce();
    void breaksOverwritesAndWatches();
    void showsAClickedEdgeAndWhatAnEditMadeStale();
    void stepsOverAFoldedGroup();
    void stopsAtAFailingKernel();
    void remembersTypedInputs();
    void readsRunSettingsOfFormat1();

    // inputs_test.cpp
    void saysWhichInputsAreDerivedAndWhichMadeUp();

    // answers_test.cpp
    void answersATypedTextAndFollowsAnEdit();
    void answersADroppedPictureAndLetsItsSettingsBeOverruled();
    void generatesAndStepsThroughThePassOfAToken();
    void namesTheAxesOfAValueByItsTokens();
    void evaluatesADroppedTableAndLoadsASampleThatChanged();
    void quantizesKeepsALayerInFloatAndUndoesInOneStep();

    // profile_test.cpp
    void profilesAnUnsavedEditAndSharesTheSelection();
    void keepsTheRooflinesLegendOffItsDots();
    void startsANewProfileAtItsSlowestNodes();
    void setsAProfileAgainstTheKeptOneOnAnotherEngine();
    void saysWhenTheEngineRanNothing();
    void sweepsAndOpensTheOptimisedGraph();
    void loadsRemembersAndRemovesPlugins();

    // viewer_test.cpp
    void slicesAValueAndJumpsToItsNan();
    void showsAValueInEveryMode();
    void comparesAndDiffsWithTheModelAsOpened();

    // access_test.cpp
    void givesEachActionATooltipAndAPlaceInTheSearch();
    void namesEachWidgetAndFitsASmallScreen();
    void goesToPanelsAndBackByKeys();
    void keepsStepUnderTheMouse();
    void keepsMarkupInNamesAsText();
    void listsItsKeysInTheManual();

    // colour_test.cpp
    void keepsColoursApartForColourBlindUsers();

    // backend_models_test.cpp
    void opensSavesAndDrawsEachOfOnnxsTestModels();

    // placement_test.cpp
    void placesNodesOnTheChosenRuntime();
    void appliesTheFixesOfATargetAsOneStep();

    // monkey_test.cpp
    void survivesRandomActionsAndUndoesThemAll();
    void survivesRandomTextsTablesAndCompanions();

    // shell_test.cpp
    void opensTheSampleAndDroppedFilesInTabs();
    void tellsWhyAFileDoesNotOpen();
    void asksBeforeClosingWithUnsavedEdits();
    void offersEditsBackAfterAKill();
    void editsEachKindOfAttribute();
    void remembersItsPanelsAndTheme();
    void drawsTheFileDialogsArrowsInTheTextColour();

private:
    /// Saves ONNX text as a model in the test's folder.
    std::filesystem::path write(const std::string& text) const;

    std::unique_ptr<Folder> m_folder;
};

/// The role of the test program when it is started to be killed: edits `model` in a window, says so, and waits.
int editAndWait(const std::filesystem::path& model);

} // namespace graft::testing
