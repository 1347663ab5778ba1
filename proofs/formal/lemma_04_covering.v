(** Lemma 4: the covering number of the Transformers of one architecture.

    Stated in statements/minimax/Lemma04.v. *)

From Coq Require Import Reals List Lra Lia Psatz.
From Lemmaformer Require Import Model Rate RealFacts Norms.
From Lemmaformer Require Import MatrixPairs Counting Architectures Chaining Envelope.
From Lemmaformer Require Export lemma_04_constant.
From Lemmaformer Require Export Lemma04.
Import ListNotations.
Open Scope R_scope.

Theorem lemma_4_logarithm_holds : lemma_4_logarithm.
Proof.
  intros a b n T L d W H S B_EB B_FF B_SA Hd HW HH HS HEB HFF HSA Leads Sizes.
  apply chained_constant_le with (a := a) (b := b); trivial.
  destruct Sizes as (_ & Blocks & _), (Blocks _ (or_introl eq_refl)) as [Depth _].
  exact (Rle_trans _ _ _ (successor_ge_1 _) Depth).
Qed.

(** * Rounding to the midpoints of G equal pieces of [-B, B] *)

Definition piece_of (B : R) (G : nat) (w : R) : nat :=
  Nat.min (floor_nat ((w + B) * INR G / (2 * B))) (G - 1).
Definition midpoint_of (B : R) (G i : nat) : R := - B + (2 * INR i + 1) * (B / INR G).

Lemma piece_of_lt B G w : (1 <= G)%nat -> (piece_of B G w < G)%nat.
Proof. unfold piece_of. lia. Qed.

Lemma midpoint_near B G w : 0 < B -> (1 <= G)%nat -> Rabs w <= B ->
  Rabs (midpoint_of B G (piece_of B G w)) <= B /\
  Rabs (midpoint_of B G (piece_of B G w) - w) <= B / INR G.
Proof.
  intros HB HG Hw. apply Rabs_le_iff in Hw. pose proof (INR_ge_1 G HG).
  pose proof (le_INR _ _ (piece_of_lt B G w HG)) as Last. rewrite S_INR in Last.
  set (t := (w + B) * INR G / (2 * B)). set (h := B / INR G).
  assert (0 < h) by (apply Rdiv_lt_0_compat; lra).
  assert (Whole : B = INR G * h) by (unfold h; field; lra).
  assert (Place : w = - B + 2 * t * h) by (unfold t, h; field; lra).
  assert (Range : 0 <= t <= INR G) by nra.
  assert (Piece : INR (piece_of B G w) <= t <= INR (piece_of B G w) + 1).
  { unfold piece_of. fold t. pose proof (floor_nat_spec t (proj1 Range)).
    destruct (Nat.min_spec (floor_nat t) (G - 1)) as [[_ ->] | [Beyond%le_INR ->]]; [lra |].
    rewrite minus_INR in * by easy. simpl in *. lra. }
  pose proof (pos_INR (piece_of B G w)). unfold midpoint_of. fold h.
  split; apply Rabs_le; nra.
Qed.

(** Weights are near the midpoints of their pieces. *)
Lemma alike_rounded B G gap l : 0 < B -> (1 <= G)%nat -> B / INR G <= gap -> bounded_by l B ->
  alike B gap l (map (midpoint_of B G) (map (piece_of B G) l)).
Proof.
  intros HB HG Fine Bounded. induction l as [| w l IH]; constructor.
  - pose proof (Bounded w (or_introl eq_refl)). pose proof (midpoint_near B G w HB HG). lra.
  - apply IH. intros v Hv. apply Bounded. now right.
Qed.

(** * The cover *)

Section Cover.
  Variables (a b n : nat) (T : transformer) (B_EB B_FF B_SA radius : R).
  Hypotheses (Hb : (1 <= b)%nat) (Hn : (1 <= n)%nat) (Leads : leads a b n T).
  Hypotheses (HEB : 1 <= B_EB) (HFF : 1 <= B_FF) (HSA : 1 <= B_SA) (Hradius : 0 < radius).

  Let constant := chained_constant B_EB B_FF B_SA T.
  Let Hconstant : 1 <= constant := chained_constant_ge_1 T _ _ _ HEB HFF HSA.

  (** The number of pieces for weights up to B, and the pieces that a list of weights lies in. *)
  Let G B := above (B * constant / radius).
  Let pieces B := map (piece_of B (G B)).
  Let rounded B w := midpoint_of B (G B) (piece_of B (G B) w).

  Lemma enough_pieces B : 1 <= B ->
    B / INR (G B) <= radius / constant /\ INR (G B) <= 1 + B * constant / radius.
  Proof.
    intros HB. assert (Ratio : 0 < B * constant / radius) by (apply Rdiv_lt_0_compat; nra).
    pose proof (above_spec _ (Rlt_le _ _ Ratio)) as Spec. fold (G B) in Spec. split; [| lra].
    replace (radius / constant) with (B / (B * constant / radius)) by (field; lra).
    apply Rmult_le_compat_l, Rinv_le_contravar; lra.
  Qed.

  (** [f] comes from a network in the class whose weights lie in the pieces that [code] lists. *)
  Let coded (f : cube a n -> R) (code : list nat * list nat * list nat) : Prop :=
    exists U, leads a b n U /\ architecture U = architecture T /\
      bounded_by (weights_EB U) B_EB /\ bounded_by (weights_FF U) B_FF /\
      bounded_by (weights_SA U) B_SA /\ (forall x, f x = run U (proj1_sig x) O O) /\
      code = (pieces B_EB (weights_EB U), pieces B_FF (weights_FF U), pieces B_SA (weights_SA U)).

  (** Networks with one code round to the same weights, and the rounded network is near each. *)
  Lemma rounded_centre f code : coded f code ->
    exists centre, forall g, coded g code -> forall x, Rabs (g x - centre x) <= radius.
  Proof.
    intros (U & LeadsU & SameU & _ & _ & _ & _ & ->).
    set (centre := reweight (rounded B_EB) (rounded B_FF) (rounded B_SA) U).
    exists (fun x => run centre (proj1_sig x) O O).
    intros g (V & LeadsV & SameV & EB & FF & SA & Value & [= CodeEB CodeFF CodeSA]) [X Cube].
    assert (Alike : forall B l l', 1 <= B -> bounded_by l B -> pieces B l' = pieces B l ->
                      alike B (radius / constant) l (map (rounded B) l')).
    { intros B l l' HB Bounded Same. unfold rounded, pieces in *. rewrite <- map_map, Same.
      apply alike_rounded; [lra | apply Nat.lt_0_succ | now apply enough_pieces | easy]. }
    rewrite Value, Rabs_minus_sym. cbn [proj1_sig].
    apply (Rle_trans _ _ _
        (entry_le_frobenius b n (difference (run centre X) (run V X)) O O Hb Hn)).
    replace radius with (constant * (radius / constant)) by (field; lra).
    unfold constant at 1. rewrite <- (same_constant a b n T V) by easy.
    destruct (reweight_weights (rounded B_EB) (rounded B_FF) (rounded B_SA) U) as (E1 & E2 & E3).
    apply (lemma_4_constant_holds a); unfold centre; rewrite ?E1, ?E2, ?E3;
      auto using reweight_leads.
    - rewrite reweight_architecture. congruence.
    - left. apply Rdiv_lt_0_compat; lra.
  Qed.

  Lemma cover_by_pieces : exists centres,
    (length centres <= G B_EB ^ length (weights_EB T) * G B_FF ^ length (weights_FF T)
                       * G B_SA ^ length (weights_SA T))%nat /\
    covers centres radius (architecture_class a b n T B_EB B_FF B_SA).
  Proof.
    set (codes B (l : list R) := at_most_lists (length l) (at_most_below (G B))).
    apply (cover_by_codes _ coded _ _ _ (at_most_pairs (at_most_pairs
             (codes B_EB (weights_EB T)) (codes B_FF (weights_FF T))) (codes B_SA (weights_SA T))));
      [| exact rounded_centre].
    intros f (U & LeadsU & Same & EB & FF & SA & Value).
    eexists. split; [| exists U; auto 8]. cbn [fst snd]. unfold pieces. rewrite !map_length.
    destruct (same_lengths Leads LeadsU Same) as (? & ? & ?).
    repeat split; trivial; apply Forall_map, Forall_forall; intros;
      apply piece_of_lt, Nat.lt_0_succ.
  Qed.
End Cover.

Theorem lemma_4_cover_holds : lemma_4_cover.
Proof.
  intros a b n T B_EB B_FF B_SA radius Hb Hn Leads HEB HFF HSA Hradius values.
  destruct (cover_by_pieces a b n T B_EB B_FF B_SA radius)
    as (centres & Size%le_INR & Cover); trivial.
  exists centres. split; [easy |]. apply (Rle_trans _ _ _ Size). rewrite !mult_INR, !pow_INR.
  repeat (apply Rmult_le_compat; [nonnegative | nonnegative | |]).
  all: apply pow_incr; split; [apply pos_INR | now apply enough_pieces].
Qed.
